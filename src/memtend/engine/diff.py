"""Showing a fix, or a journalled edit, as removed and added lines."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec.structs import replace

from memtend.engine.workspace import Workspace
from memtend.model.errors import MemtendError
from memtend.model.finding import Finding
from memtend.model.fix import Add, Archive, Redact, RepairIndex, Retire, Rewrite, Target
from memtend.model.memory import Memory
from memtend.model.run import MadeFix
from memtend.model.source import Address, Edit, Image
from memtend.sources.protocol import Source
from memtend.text.display import one_line
from memtend.text.secrets import Redactor, mask

if TYPE_CHECKING:
    from memtend.history.journal import JournalEntry

_INDEXED = {"vector", "terms"}  # the fields of the store's index entries
_LONGEST_VALUE = 16  # a longer list of numbers is a vector


class DiffLine(NamedTuple):
    sign: Literal["-", "+", "="]  # "=" is what stays
    location: str
    text: str


def fix_diff(finding: Finding) -> Iterator[DiffLine]:
    if finding.fix is None:
        return
    by_ref = {memory.ref: memory for memory in finding.memories}

    def line(sign: Literal["-", "+", "="], target: Target, text: str | None = None) -> DiffLine:
        memory = by_ref.get(target.ref)
        shown = text if text is not None else memory.text if memory else ""
        return DiffLine(sign, memory.location if memory else target.id, shown)

    altered = set(finding.fix.alters)
    yield from (line("=", t) for t in finding.fix.relies_on if t not in altered and t.ref in by_ref)
    for change in finding.fix.changes:
        match change:
            case Retire() | Archive():
                yield line("-", change.target)
            case Rewrite():
                yield line("-", change.target)
                yield line(
                    "+", change.target, change.text + (f" [{change.context}]" if change.context else "")
                )
            case Redact():
                yield line("-" if change.removes else "+", change.target)
            case Add():
                yield from (line("-", target) for target in change.supersedes)
                yield DiffLine("+", "new", change.text)
            case RepairIndex(old="", new=""):
                yield DiffLine("-" if change.action == "drop" else "+", change.index, change.entry)
            case RepairIndex():
                yield from [DiffLine("-", change.index, change.old)] if change.old else []
                yield from [DiffLine("+", change.index, change.new)] if change.new else []


def with_texts(message: str, memories: Sequence[Memory]) -> str:
    """In a database a memory's location is an id, which tells a reader less than its first words."""
    for memory in memories:
        if not memory.file:
            message = message.replace(memory.location, f"“{one_line(memory.text, 60).rstrip('.')}”")
    return message


def made_in(entry: "JournalEntry") -> list[MadeFix]:
    """The fixes that start at an entry. A record's fix is journalled without text; its image has it."""
    image = entry.edit.before or entry.edit.after
    text = image.get("text") if isinstance(image, dict) and _without_mode(image) is image else None
    return [
        replace(made, text=made.text or text) if isinstance(text, str) else made for made in entry.detail.made
    ]


def run_diff(
    workspace: Workspace, address: Address, entries: "Sequence[JournalEntry]", source: Source | None
) -> tuple[list[MadeFix], Iterator[DiffLine]]:
    """A run's fixes to one source, and what they changed. What `check` would mask is masked.

    The `source` may know of more credentials than the entries show.
    """
    from memtend.engine.credentials import Credentials, secrets_in_edits
    from memtend.history.placeholders import PlaceholderReader

    edits = [PlaceholderReader([entry], {}).entries[0].edit for entry in entries if entry.changes]
    secrets = secrets_in_edits(address, edits, workspace.cache)
    if source and edits:
        credentials = Credentials(workspace, source)
        with suppress(MemtendError, OSError):
            credentials.search({(edit.namespace, edit.owner) for edit in edits})
        secrets |= credentials.secrets
    redactor = Redactor(secrets)
    fixes = {id: MadeFix(id=id, location=edit.unit) for edit in edits for id in edit.fixes}
    for made in (made for entry in entries for made in made_in(entry)):
        summary, text, location = redactor([made.summary, made.text, made.location])
        fixes[made.id] = MadeFix(
            id=made.id, check=made.check, summary=mask(summary), location=location, text=mask(text)
        )
    return list(fixes.values()), (line for edit in edits for line in _edit_diff(edit, redactor))


def _edit_diff(edit: Edit, redactor: Redactor) -> Iterator[DiffLine]:
    from rapidfuzz.distance import Indel

    old, new = (redactor(_without_mode(image)) for image in (edit.before, edit.after))
    before, after, unit = list(_lines(old)), list(_lines(new)), redactor.text(edit.unit)
    if isinstance(old, dict) and isinstance(new, dict) and old.get("text") == new.get("text"):
        # A record's other fields do not say which memory it is.
        yield from (DiffLine("=", unit, mask(line)) for line in _lines(old.get("text")))
    for step in Indel.editops(before, after):
        sign: Literal["-", "+"] = "-" if step.tag == "delete" else "+"
        yield DiffLine(sign, unit, mask(before[step.src_pos] if sign == "-" else after[step.dest_pos]))


def _without_mode(image: Image) -> Image:
    """A file's image holds its permissions too, which no fix changes."""
    from memtend.engine.credentials import is_file_image
    from memtend.sources.files.disk import text_of

    return text_of(image) if is_file_image(image) else image


def _lines(image: Image, name: str = "") -> Iterator[str]:
    if isinstance(image, dict):
        for key, value in image.items():
            yield from _lines(value, f"{key}: ")
    elif isinstance(image, str):
        yield from image.splitlines() if "\n" in image else [name + image]
    elif isinstance(image, list) and len(image) > _LONGEST_VALUE and isinstance(image[0], float):
        yield f"{name}{len(image)} numbers"
    elif isinstance(image, list) and image and isinstance(image[0], dict) and _INDEXED & image[0].keys():
        yield f"{name}its entry in the index"
    elif image is not None:
        yield name + json.dumps(image, ensure_ascii=False)
