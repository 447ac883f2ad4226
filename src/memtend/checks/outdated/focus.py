"""What a file calls the current work, although the project has long gone on without that file."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from memtend.checks.context import Context
from memtend.checks.outdated.claims import claims_of
from memtend.checks.outdated.status import names_focus
from memtend.checks.shared.repository_access import codebase_at, is_present
from memtend.model.finding import Finding
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.repository.code import is_code
from memtend.text.display import one_line

# Both are needed: a busy day brings many commits, and a resting project keeps its focus for months.
_FEWEST_COMMITS = 20
_SHORTEST_TIME = timedelta(days=14)
_LABEL = re.compile(r"([^:\n]{1,50}):\W*\w")


def old_focus(snapshot: Snapshot, memories: Sequence[Memory], context: Context) -> Iterator[Finding]:
    sections = defaultdict(list)
    for memory in memories:
        if memory.file and (title := _title(memory)) and _states_work(memory):
            sections[memory.file, title].append(memory)
    if not sections or not (repository := snapshot.repository) or not is_present(repository):
        return
    history = codebase_at(repository.root, context).history
    work = context.shared(
        f"commits of code in {repository.root}",
        lambda: [*dict.fromkeys(c.commit for c in history.changes if c.commit.id and is_code(c.path))],
    )
    for (_, title), items in sections.items():
        # Only a committed file shows that it has been left alone, and is about this repository.
        if not (added := history.added_by(items[0], items[0].text.splitlines()[0])):
            continue
        edit = history.by_path[added.path][0]
        later = bisect_left(work, edit.commit.age, key=lambda commit: commit.age)
        if edit.status != "D" and later >= _FEWEST_COMMITS and work[0].at - edit.commit.at >= _SHORTEST_TIME:
            message = (
                f'"{one_line(title, 60)}" has probably moved on: {later} commits have changed the code since '
                f"this file was last edited, in {edit.commit}."
            )
            yield snapshot.finding("outdated", "warning", message, items, key="focus")


def _title(memory: Memory) -> str:
    """The heading just above a memory, or the label at its start, if that calls it the current work."""
    label = _LABEL.match(memory.text)
    titles = (*memory.heading[-1:], label[1].strip("*_ ")) if label else memory.heading[-1:]
    return next(filter(names_focus, titles), "")


def _states_work(memory: Memory) -> bool:
    """A lead-in states nothing, and a report of finished work stays true."""
    if memory.role != "note" or memory.text.startswith("~~") or memory.text.rstrip("*_ ").endswith(":"):
        return False
    return {claim.state for claim in claims_of(memory) if not claim.subject.verb} != {"done"}
