"""Memory that its agent cannot reach, or that leads nowhere.

- An index or core file is longer than the agent loads (error). For Claude Code's index the fix pairs up
  lines, or moves the tail to a second file that the index links to. Every word is kept.
- No index names a topic file, so the agent never learns of it (warning). The fix lists it, if there is room.
- Links lead to memory files that are not there (warning in an index, info elsewhere). The fix repoints a
  misspelled link. Otherwise it drops the entry from an index, or only the link if the entry says more.
- Frontmatter is blank, doubled, unclosed or not YAML (warning).
- A file other than a dated log is over 25 KB (info).
- A Claude Code folder is named after a project that is no longer there (warning).
- Different records share an id, a record supersedes itself, or a graph's relation names no entity (warning).

All of its fixes are review fixes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import astuple

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.model.finding import Finding, Severity
from memtend.model.fix import Change, Fix, RepairIndex, Rewrite, Target
from memtend.model.layout import WHOLE_INDEX, DanglingLink, Layout
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text.display import counted

LARGEST_FILE = 25_000  # bytes
_NAMED = 3
_LONGEST_HOOK = 6  # words
_LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    for snapshot in snapshots:
        if layout := snapshot.layout:
            for part in (_stranded, _overflows, _dangling, _unlisted, _pages, _faults):
                yield from part(snapshot, layout)


def _stranded(snapshot: Snapshot, layout: Layout) -> Iterator[Finding]:
    if layout.project_missing:
        message = (
            "This memory is stranded: the project that its folder is named after is not there. If the project"
            " was moved or renamed, start Claude Code in it and move these files to its new memory folder."
        )
        yield snapshot.finding("structure", "warning", message, key="stranded", location=layout.root)


def _overflows(snapshot: Snapshot, layout: Layout) -> Iterator[Finding]:
    for overflow in layout.overflows:
        name = Path(overflow.file).name
        lost = [
            memory
            for memory in snapshot.memories
            if memory.file == overflow.file
            and memory.role != "markup"
            and (memory.line or 0) + memory.text.count("\n") >= overflow.line
            and (memory.line or 0) <= overflow.last_line
        ]
        message = f"{name} {overflow.reason}."
        if lost:
            message += f" Past the limit: {_some([f'line {memory.line}' for memory in lost])}."
        fix = None
        if overflow.compactable:
            repair = RepairIndex(overflow.file, WHOLE_INDEX, "replace")
            fix = Fix("review", f"Make {name} fit, keeping every entry", (repair,))
        key = f"overflow {overflow.file}"
        yield snapshot.finding("structure", "error", message, lost, fix, key=key, location=overflow.location)


def _dangling(snapshot: Snapshot, layout: Layout) -> Iterator[Finding]:
    """A file's dead links are one finding, and each misspelled one is another."""
    at = {(m.file, m.line): m for m in snapshot.memories if m.role != "file"} if layout.dangling else {}
    alike: defaultdict[tuple[str, str], list[DanglingLink]] = defaultdict(list)
    for link in layout.dangling:
        alike[link.file, link.meant and link.target].append(link)
    for (file, _), links in alike.items():
        link, name, targets = links[0], Path(file).name, list(dict.fromkeys(link.target for link in links))
        message = f"{name} links to {_some(targets)}, which {'are' if targets[1:] else 'is'} not there."
        if link.meant:
            message += f" It may mean {link.meant}."
            summary = f"Point the link at {link.meant}"
            changes: list[Change] = [RepairIndex(file, link.target, "replace", link.target, link.meant)]
        else:
            found = (_unlinking(at[file, each.line], each) for each in links if each.in_index)
            changes = list(dict.fromkeys(filter(None, found)))
            summary = f"Take {counted(len(changes), 'dead link')} out of {name}"
        fix = Fix("review", summary, tuple(changes)) if changes else None
        memories = [at[file, line] for line in dict.fromkeys(link.line for link in links)]
        severity: Severity = "warning" if link.in_index or link.meant else "info"
        key = f"link {' '.join(targets)}"
        yield snapshot.finding("structure", severity, message, memories, fix, key=key, location=link.location)


def _unlinking(entry: Memory, link: DanglingLink) -> Change | None:
    """What an entry says of a lost file may be all that is left of it, so a long one stays as a note."""
    if not entry.about or len(_LINK.sub("", entry.text).split()) <= _LONGEST_HOOK:
        return RepairIndex(link.file, link.target, "drop", link.target)
    text = _LINK.sub(r"\1", entry.text)
    return Rewrite(Target.of(entry), text) if text != entry.text else None


def _unlisted(snapshot: Snapshot, layout: Layout) -> Iterator[Finding]:
    if (index := layout.index) and (pages := [page for page in layout.pages if page.missing_entry]):
        names = _some([Path(page.path).name for page in pages])
        message = f"No index names {names}, so the agent does not know of {'them' if pages[1:] else 'it'}."
        repairs = tuple(RepairIndex(index, page.path, "add", new=page.missing_entry) for page in pages)
        has_room = all(overflow.file != index for overflow in layout.overflows)
        fix = Fix("review", f"List {names} in {Path(index).name}", repairs) if has_room else None
        key = f"unlisted {' '.join(page.path for page in pages)}"
        yield snapshot.finding("structure", "warning", message, (), fix, key=key, location=pages[0].location)


def _pages(snapshot: Snapshot, layout: Layout) -> Iterator[Finding]:
    overflowing = {overflow.file for overflow in layout.overflows}
    for page in layout.pages:
        name = Path(page.path).name
        if fault := page.frontmatter_fault:
            message, key = f"The frontmatter of {name} {fault}.", f"frontmatter {page.path} {fault}"
            yield snapshot.finding("structure", "warning", message, key=key, location=f"{page.location}:1")
        if page.size > LARGEST_FILE and not page.is_log and page.path not in overflowing:
            message = (
                f"{name} is {page.size / 1000:.0f} KB, over the {LARGEST_FILE // 1000} KB advised: each read"
                f" costs about {round(page.size / 4, -2):,.0f} tokens. Split it by subject."
            )
            yield snapshot.finding(
                "structure", "info", message, key=f"size {page.path}", location=page.location
            )


def _faults(snapshot: Snapshot, layout: Layout) -> Iterator[Finding]:
    by_ref = {memory.ref: memory for memory in snapshot.memories} if layout.faults else {}
    for location, message, refs in map(astuple, layout.faults):
        memories = [by_ref[ref] for ref in refs]
        yield snapshot.finding("structure", "warning", message, memories, key=message, location=location)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if names[_NAMED:] else "")


CHECK = Check(
    find=find,
    group="other",
    severity="error",
    order=130,
    task="hygiene",
    editable=False,
    advice="Mend the faults in the files' structure ({}): `memtend check --only structure`.",
)
