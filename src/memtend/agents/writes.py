"""What files would hold after a call of an agent's tool."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memtend.agents.events import FILE_LINES
from memtend.sources.files.disk import read_image, text_of
from memtend.sources.files.known_agents import GEMINI

_ADD, _UPDATE, _DELETE, _MOVE = FILE_LINES
_NEXT_FILE = re.compile(rf"^[ \t]*(?={'|'.join(map(re.escape, (_ADD, _UPDATE, _DELETE)))})", re.MULTILINE)


def current_text(path: Path) -> str:
    return text_of(read_image(path)).replace("\r\n", "\n")


def texts_after(tool: str, given: dict[str, Any]) -> Iterator[tuple[Path, str]]:
    """A deleted file is empty. Paths are relative to the working folder."""
    if tool == "save_memory":  # in Gemini CLI before it edited memory files with its other tools
        path = GEMINI.own_folder() / "GEMINI.md"
        yield path, f"{current_text(path)}\n- {given['fact']}\n"
    elif tool == "apply_patch":
        for part in _NEXT_FILE.split(given["command"].replace("\r\n", "\n"))[1:]:
            yield _patched(*part.split("\n"))
    elif "content" in given:
        yield Path(given["file_path"]), given["content"]
    elif "edits" in given or "new_string" in given:
        text = current_text(path := Path(given["file_path"]))
        for edit in given.get("edits") or [given]:
            is_all = edit.get("replace_all") or edit.get("allow_multiple")
            text = _replaced(text, edit["old_string"], edit["new_string"], -1 if is_all else 1)
        yield path, text


def _replaced(text: str, old: str, new: str, count: int = 1) -> str:
    """Agents match loosely, so the new text is checked even where the old is not found."""
    if old and old in text:
        return text.replace(old, new, count)
    loose = re.search(r"\s+".join(map(re.escape, old.split())), text) if old.strip() else None
    return text[: loose.start()] + new.strip() + text[loose.end() :] if loose else f"{text}{new}"


def _patched(header: str, *lines: str) -> tuple[Path, str]:
    path = Path(header.partition(": ")[2].strip())
    text = current_text(path) if header.startswith(_UPDATE) else ""
    if lines and lines[0].startswith(_MOVE):
        path = Path(lines[0].removeprefix(_MOVE).strip())
    body = "\n".join(line for line in lines if not line.startswith("***"))
    for hunk in re.split(r"^@@.*", body, flags=re.MULTILINE):
        rows = hunk.strip("\n").split("\n") if hunk.strip() else []
        old, new = ("".join(f"{row[1:]}\n" for row in rows if row[:1] != other) for other in "+-")
        text = _replaced(text, old, new)
    return path, text
