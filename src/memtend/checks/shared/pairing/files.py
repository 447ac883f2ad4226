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

# Only a file manager writes these. A bare "copy" may be a word of the name, as in "ad copy" or "hard_copy".
_SURE_MARK = re.compile(r"(?: - Copy| \((?:another )?[Cc]opy(?: \d+)?\)| ?\(\d\d?\))+$|^Copy of ")
_COPY_MARK = re.compile(r"(?i)(?:[ _-]+copy(?: \d+)?| ?\((?:\d\d?|(?:another )?copy(?: \d+)?)\))+$|^copy of ")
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
    if _is_named_as_copy(snapshot, kept, copy) and set(theirs[1:]) <= set(ours[1:]):
        why = copies.unproved(kept, replace(copy, depends_on=""))
        return "likely" if why else "safe", why
    own = {word for word in _words(theirs) if not (word.isdigit() and len(word) < 3) or _is_numbered(ours[0])}
    if own - _words([*ours, kept.text]) - _NO_SUBJECT:
        return "review", "its name or description may be its subject"
    return "likely", "their names or descriptions differ"


def _is_named_as_copy(snapshot: Snapshot, kept: Memory, copy: Memory) -> bool:
    """Whether the copy's name is proved to say no more than the original's."""
    original, name = (PurePath(file.file or "").stem for file in (kept, copy))
    if _COPY_MARK.sub("", name) != original:
        return False
    ours, theirs = ({file.depends_on, *_descriptions(snapshot, file)} - {""} for file in (kept, copy))
    return _SURE_MARK.sub("", name) == original or not theirs.isdisjoint(ours)


def _descriptions(snapshot: Snapshot, file: Memory) -> list[str]:
    """Its description and its index lines, without their links' targets."""
    lines = (m.text for m in snapshot.memories if m.role == "summary" and m.about == file.file)
    return [re.sub(r"\]\([^)]*\)", "]", line) for line in lines]


def _labels(snapshot: Snapshot, file: Memory) -> list[str]:
    path = PurePath(file.file or "")
    said = (line.replace(f"[{path.stem}", "[") for line in _descriptions(snapshot, file))
    name = re.sub(r"[\s_.()-]+", " ", _COPY_MARK.sub("", path.stem)).lower().strip()
    return [name, re.sub(r"[_-]", " ", file.depends_on), *said]


def _words(labels: list[str]) -> set[str]:
    """In a file's name, "us" and "it" are subjects like any other."""
    return {*map(stem, labels[0].split()), *content(" ".join(labels[1:]))}


def _is_numbered(name: str) -> bool:
    return any(map(str.isdigit, name))
