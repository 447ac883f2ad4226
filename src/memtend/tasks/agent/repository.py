"""The agent's read-only access to the repository's files."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath
from time import monotonic

from memtend.model.errors import MissingExtraError, UsageError
from memtend.text.secrets import redact, secrets_in

try:
    import regex
except ImportError as error:
    raise MissingExtraError("llm") from error

SEARCH_SECONDS = 10
_LARGEST_FILE = 2 << 20
_LONGEST_LINE = 500
_NOT_WALKED = {"node_modules", "__pycache__", ".venv", "venv"}
_GLOB_PIECES = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")", ",": "|"}


def _is_private(name: str) -> bool:
    # Windows opens "a.key." and "a.key::$DATA" as "a.key".
    name = name.lower().partition(":")[0].rstrip(". ")
    return name.startswith(".env") or name.endswith((".pem", ".key")) or name == ".git"


class RepositoryFiles:
    def __init__(self, root: str | None, hidden: Sequence[str], progress: Callable[[str], None]) -> None:
        """`hidden` names folders and files that are never shown, even if they lie in the repository."""
        self._root = Path(root).resolve() if root else None
        self._hidden = [Path(path).resolve() for path in hidden]
        self._progress = progress

    def read(self, path: str) -> list[str]:
        text = _text_of(self._allowed(path))
        if text is None:
            raise UsageError(f"{path} is not a text file of at most {_LARGEST_FILE >> 20} MB.")
        return _masked_lines(text)

    def glob(self, pattern: str, under: str) -> Iterator[str]:
        return (name for name, _ in self._walk(under, pattern, monotonic() + SEARCH_SECONDS))

    def grep(self, pattern: str, under: str, glob: str, *, ignore_case: bool) -> Iterator[str]:
        wanted, deadline = _compiled(pattern, ignore_case), monotonic() + SEARCH_SECONDS
        for name, file in self._walk(under, glob if "/" in glob else f"**/{glob}", deadline):
            text = _text_of(file)
            if text and _found(wanted, text, deadline):
                # Matching again after masking, so that a pattern cannot spell a secret out.
                for number, line in enumerate(_masked_lines(text), 1):
                    if _found(wanted, line, deadline):
                        yield f"{name}:{number}: {line[:_LONGEST_LINE]}"

    def _allowed(self, path: str | Path) -> Path:
        if self._root is None:
            raise UsageError("This run has no repository, so no file can be read.")
        try:
            real = (self._root / path).resolve()
        except (OSError, ValueError, RuntimeError):
            raise UsageError("That is not a usable path.") from None
        if not real.is_relative_to(self._root):
            raise UsageError("That path is outside the repository.")
        given = PurePath(path)
        parts = (
            *real.relative_to(self._root).parts,
            *(given.parts[-1:] if given.is_absolute() else given.parts),
        )
        if any(map(_is_private, parts)) or any(map(real.is_relative_to, self._hidden)):
            raise UsageError("That file is private, and is never shown.")
        return real

    def _walk(self, under: str, pattern: str, deadline: float) -> Iterator[tuple[str, Path]]:
        """Links to folders are not followed, and links to files only where they stay inside."""
        top, root = self._allowed(under), self._allowed(".")
        pieces = regex.findall(
            r"\*\*/|\*\*|\[[^\]]+\]|.", pattern.removeprefix(f"{top.as_posix()}/").removeprefix("./")
        )
        wanted = _compiled("^(?:{})$".format("".join(map(_translated, pieces))), ignore_case=False)
        if top.is_file():
            yield top.relative_to(root).as_posix(), top
        for folder, children, names in os.walk(top):
            children[:] = sorted(
                name for name in children if name not in _NOT_WALKED and not _is_private(name)
            )
            for file in (Path(folder, name) for name in sorted(names)):
                self._progress("Searching files")
                if _found(wanted, file.relative_to(top).as_posix(), deadline):
                    try:
                        real = self._allowed(file)
                    except UsageError:
                        continue
                    yield file.relative_to(root).as_posix(), real


def _translated(piece: str) -> str:
    if len(piece) > 2 and piece.startswith("["):
        return piece.replace("[!", "[^", 1)
    return _GLOB_PIECES.get(piece) or regex.escape(piece)


def _compiled(pattern: str, ignore_case: bool) -> "regex.Pattern[str]":
    # A counted repeat is compiled out in full.
    counts = [int(count) for count in regex.findall(r"\{(\d+)", pattern)]
    if len(counts) > 3 or any(count > 99 for count in counts):
        raise UsageError("The pattern has too many counted repeats. Use + or *.")
    try:
        return regex.compile(pattern, regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0))
    except (regex.error, RecursionError) as error:
        raise UsageError(f"Bad pattern: {error}.") from None


def _found(pattern: "regex.Pattern[str]", text: str, deadline: float) -> bool:
    try:
        if (left := deadline - monotonic()) > 0:
            return bool(pattern.search(text, timeout=min(left, 2)))
    except TimeoutError:
        pass
    raise UsageError("The search took too long. Narrow it.")


def _text_of(file: Path) -> str | None:
    try:
        if not file.is_file() or file.stat().st_size > _LARGEST_FILE:
            return None
        text = file.read_text("utf-8-sig", "replace")
    except OSError:
        return None
    return None if "\0" in text else text


def _masked_lines(text: str) -> list[str]:
    return str(redact(text, secrets_in([text]))).splitlines()
