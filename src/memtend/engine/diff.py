"""Showing a fix, or a journalled edit, as lines taken out and put in."""

import json
from collections.abc import Iterator
from typing import Literal, NamedTuple

from memtend.model.finding import Finding
from memtend.model.fix import Add, Archive, Redact, RepairIndex, Retire, Rewrite, Target
from memtend.model.source import Edit, Image
from memtend.text.secrets import mask, redact, secrets_in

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
                yield line("+", change.target)
            case Add():
                yield from (line("-", target) for target in change.supersedes)
                yield DiffLine("+", "new", change.text)
            case RepairIndex(old="", new=""):
                yield DiffLine("-" if change.action == "drop" else "+", change.index, change.entry)
            case RepairIndex():
                yield from [DiffLine("-", change.index, change.old)] if change.old else []
                yield from [DiffLine("+", change.index, change.new)] if change.new else []


def edit_diff(edit: Edit) -> Iterator[DiffLine]:
    from rapidfuzz.distance import Indel

    images = [_without_mode(edit.before), _without_mode(edit.after)]
    before, after = (list(_lines(image)) for image in redact(images, secrets_in(images)))
    for step in Indel.editops(before, after):
        sign: Literal["-", "+"] = "-" if step.tag == "delete" else "+"
        yield DiffLine(sign, edit.unit, mask(before[step.src_pos] if sign == "-" else after[step.dest_pos]))


def _without_mode(image: Image) -> Image:
    """A file's image holds its permissions too, which no fix changes."""
    return image["text"] if isinstance(image, dict) and image.keys() == {"text", "mode"} else image


def _lines(image: Image, name: str = "") -> Iterator[str]:
    if isinstance(image, dict):
        for key, value in image.items():
            yield from _lines(value, f"{key}: ")
    elif isinstance(image, str):
        yield from image.splitlines() if "\n" in image else [name + image]
    elif isinstance(image, list) and len(image) > _LONGEST_VALUE and isinstance(image[0], float):
        yield f"{name}{len(image)} numbers"
    elif image is not None:
        yield name + json.dumps(image, ensure_ascii=False)
