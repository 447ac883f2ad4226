"""The commits that changed some Markdown files, with each file's text before and after."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memtend.repository.git import LOG, Commit, Git, fields

_MARKDOWN = (".md", ".markdown", ".mdc")


class FileRewrite(NamedTuple):
    commit: Commit
    path: Path
    before: str
    after: str


def rewrites(git: Git, name: str, limits: list[str]) -> Iterator[FileRewrite]:
    """Newest first. They include the other Markdown files of each commit, to which a text may have moved."""
    top = Path(git.run("rev-parse", "--show-toplevel").decode().strip())
    layout = ("--format=%x01%H %ct", "--raw", "--no-abbrev", "--no-renames", "--no-relative", "--full-diff")
    merges = ("--first-parent", "--diff-merges=first-parent")
    parts = iter(fields(git.run(*LOG, *layout, *merges, *limits, "--", f":(literal){name}")))
    listed = []
    for part in parts:
        if part.lstrip().startswith("\x01"):
            commit = Commit.parse(part.lstrip()[1:])
        elif part.lstrip().startswith(":") and (path := next(parts)).lower().endswith(_MARKDOWN):
            listed.append((commit, top / path, part.split()[2:4]))
    texts = git.contents(blob for _, _, blobs in listed for blob in blobs if blob.strip("0"))
    for commit, file, blobs in listed:
        if all(blob in texts or not blob.strip("0") for blob in blobs):  # a partial clone lacks some
            yield FileRewrite(
                commit, file, *(texts.get(blob, b"").decode(errors="replace") for blob in blobs)
            )


def tracked_texts(git: Git, name: str) -> list[tuple[Path, str]]:
    """The Markdown files as the last commit has them."""
    entries = (entry.split("\t", 1) for entry in fields(git.run("ls-tree", "-rz", "HEAD", "--", name)))
    blobs = {
        git.root / path: about.split()[2]
        for about, path in entries
        if about[:3] == "100" and path.lower().endswith(_MARKDOWN)
    }
    texts = git.contents(blobs.values())
    return [(path, texts[blob].decode(errors="replace")) for path, blob in blobs.items() if blob in texts]


def commit_named(git: Git, name: str) -> Commit | None:
    found = git.run(
        *LOG, "-1", "--format=%H %ct", "--end-of-options", f"{name}^{{commit}}", "--", partial=True
    )
    return next(map(Commit.parse, fields(found)), None)
