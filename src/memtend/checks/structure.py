"""Memory that its agent cannot reach, or that leads nowhere.

- An index or core file is longer than the agent loads (error). For Claude Code's index the fix pairs up
  lines, or moves the tail to a second file that the index links to. Every word is kept.
- No index names a topic file, so the agent never learns of it (warning). The fix lists it, if there is room.
- A link leads to a memory file that is not there (warning in an index, info elsewhere). The fix repoints it
  if the name is only misspelled, and otherwise drops it from an index.
- Frontmatter is blank, doubled, unclosed or not YAML (warning).
- A file other than a dated log is over 25 KB (warning).
- A Claude Code folder is named after a project that is no longer there (warning).
- Different records share an id, a record supersedes itself, or a graph's relation names no entity (warning).

All of its fixes are review fixes.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.model.finding import Finding, Severity
from memtend.model.fix import Fix, RepairIndex
from memtend.model.layout import WHOLE_INDEX, DanglingLink, Layout
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot

LARGEST_FILE = 25_000  # bytes
_NAMED = 3


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    for snapshot in snapshots:
        if layout := snapshot.layout:
            for part in (_stranded, _overflows, _dangling, _pages, _faults):
                yield from part(snapshot, layout)


def _finding(
    snapshot: Snapshot,
    severity: Severity,
    message: str,
    location: str,
    key: str,
    memories: Sequence[Memory] = (),
    fix: Fix | None = None,
) -> Finding:
    return snapshot.finding("structure", severity, message, memories, fix, key=key, location=location)


def _stranded(snapshot: Snapshot, layout: Layout) -> Iterator[Finding]:
    if layout.project_missing:
        message = (
            "This memory is stranded: the project that its folder is named after is not there. If the project"
            " was moved or renamed, start Claude Code in it and move these files to its new memory folder."
        )
        yield _finding(snapshot, "warning", message, layout.root, "stranded")


def _overflows(snapshot: Snapshot, layout: Layout) -> Iterator[Finding]:
    for overflow in layout.overflows:
        name = Path(overflow.file).name
        lost = [
            memory
            for memory in snapshot.memories
            if memory.file == overflow.file
            and memory.role != "markup"
            and (memory.line or 0) + memory.text.count("\n") >= overflow.line
        ]
        message = f"{name} {overflow.reason}."
        if lost:
            more = f" and {len(lost) - _NAMED} more" if len(lost) > _NAMED else ""
            message += (
                f" Past the limit: {', '.join(f'line {memory.line}' for memory in lost[:_NAMED])}{more}."
            )
        fix = None
        if overflow.compactable:
            repair = RepairIndex(overflow.file, WHOLE_INDEX, "replace")
            fix = Fix("review", f"Make {name} fit, keeping every entry", (repair,))
        yield _finding(snapshot, "error", message, overflow.location, f"overflow {overflow.file}", lost, fix)


def _dangling(snapshot: Snapshot, layout: Layout) -> Iterator[Finding]:
    if not layout.dangling:
        return
    at = {(memory.file, memory.line): memory for memory in snapshot.memories if memory.role != "file"}
    alike: defaultdict[tuple[str, str], list[DanglingLink]] = defaultdict(list)
    for link in layout.dangling:
        alike[link.file, link.target].append(link)
    for (file, target), links in alike.items():
        link, name = links[0], Path(file).name
        message, fix = f"{name} links to {target}, which is not there.", None
        if link.meant:
            message += f" It may mean {link.meant}."
            repair = RepairIndex(file, target, "replace", target, link.meant)
            fix = Fix("review", f"Point the link at {link.meant}", (repair,))
        elif link.in_index:
            fix = Fix("review", f"Drop {target} from {name}", (RepairIndex(file, target, "drop", target),))
        memories = [at[file, line] for line in dict.fromkeys(link.line for link in links)]
        severity: Severity = "warning" if link.in_index or link.meant else "info"
        yield _finding(snapshot, severity, message, link.location, f"link {target}", memories, fix)


def _pages(snapshot: Snapshot, layout: Layout) -> Iterator[Finding]:
    overflowing = {overflow.file for overflow in layout.overflows}
    for page in layout.pages:
        name = Path(page.path).name
        if page.frontmatter_fault:
            message = f"The frontmatter of {name} {page.frontmatter_fault}."
            key = f"frontmatter {page.path} {page.frontmatter_fault}"
            yield _finding(snapshot, "warning", message, f"{page.location}:1", key)
        if page.missing_entry and layout.index:
            message = f"No index names {name}, so the agent does not know that it is there."
            repair = RepairIndex(layout.index, page.path, "add", new=page.missing_entry)
            fix = Fix("review", f"List {name} in {Path(layout.index).name}", (repair,))
            has_room = layout.index not in overflowing
            key = f"unlisted {page.path}"
            yield _finding(snapshot, "warning", message, page.location, key, fix=fix if has_room else None)
        if page.size > LARGEST_FILE and not page.is_log and page.path not in overflowing:
            message = (
                f"{name} is {page.size / 1000:.0f} KB, over the {LARGEST_FILE // 1000} KB advised: each read"
                f" costs about {round(page.size / 4, -2):,.0f} tokens. Split it by subject."
            )
            yield _finding(snapshot, "warning", message, page.location, f"size {page.path}")


def _faults(snapshot: Snapshot, layout: Layout) -> Iterator[Finding]:
    by_ref = {memory.ref: memory for memory in snapshot.memories} if layout.faults else {}
    for fault in layout.faults:
        memories = [by_ref[ref] for ref in fault.refs]
        yield _finding(snapshot, "warning", fault.message, fault.location, fault.message, memories)


CHECK = Check(
    find=find,
    group="other",
    severity="error",
    order=130,
    task="hygiene",
    editable=False,
    advice="Mend the faults in the files' structure ({}): `memtend check --only structure`.",
)
