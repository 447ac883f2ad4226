"""Topic files that are copies of each other."""

import re
from collections import defaultdict
from datetime import datetime
from pathlib import PurePath

from msgspec.structs import replace

from memtend.model.fix import Tier
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text import copies
from memtend.text.words import content, stem

_COPY_MARK = re.compile(r"(?i)(?:[ _-]+copy(?: \d+)?| ?\(\d\d?\))+$|^copy of ")
_NO_SUBJECT = content("copy note notes memory feedback project reference user again duplicate dup md")


def copied_files(snapshot: Snapshot, now: datetime) -> list[tuple[Memory, list[Memory]]]:
    """Each file to keep, with the files whose body equals its own."""
    by_body = defaultdict(list)
    for memory in snapshot.memories:
        if memory.role == "file" and memory.is_live(now) and (body := memory.text.strip()):
            by_body[memory.scope, body.replace("\r\n", "\n")].append(memory)
    # A copy is usually named after its original: "deploy copy.md", "deploy-2.md".
    ranked = (
        sorted(files, key=lambda memory: (copies.rank(memory), -len(memory.file or "")), reverse=True)
        for files in by_body.values()
    )
    return [(kept, others) for kept, *others in ranked if others]


def tier_of_copy(snapshot: Snapshot, kept: Memory, copy: Memory) -> tuple[Tier, str]:
    """A file's name, description and index line may be all that says what its body is about."""
    if why := copies.needs_review(kept, copy):
        return "review", why
    ours, theirs = _labels(snapshot, kept), _labels(snapshot, copy)
    is_original = not _COPY_MARK.search(PurePath(kept.file or "").stem)  # unlike "part (1)" beside "part (2)"
    if is_original and ours[0] == theirs[0] and set(theirs) <= set(ours):
        why = copies.unproved(kept, replace(copy, depends_on=""))
        return "likely" if why else "safe", why
    own = {word for word in _words(theirs) if not (word.isdigit() and len(word) < 3) or _is_numbered(ours[0])}
    if own - _words([*ours, kept.text]) - _NO_SUBJECT:
        return "review", "its name or description may be its subject"
    return "likely", "their names or descriptions differ"


def _labels(snapshot: Snapshot, file: Memory) -> list[str]:
    path = PurePath(file.file or "")
    lines = (m.text for m in snapshot.memories if m.role == "summary" and m.about == file.file)
    said = (re.sub(r"\]\([^)]*\)", "]", line).replace(f"[{path.stem}", "[") for line in lines)
    name = re.sub(r"[\s_.()-]+", " ", _COPY_MARK.sub("", path.stem)).lower().strip()
    return [name, re.sub(r"[_-]", " ", file.depends_on), *said]


def _words(labels: list[str]) -> set[str]:
    """In a file's name, "us" and "it" are subjects like any other."""
    return {*map(stem, labels[0].split()), *content(" ".join(labels[1:]))}


def _is_numbered(name: str) -> bool:
    return any(map(str.isdigit, name))
