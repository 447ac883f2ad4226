"""What findings do to the memories of a memtend store: they quarantine them, and note conflicts and copies.

No memory is retired or reworded here, and dismissing a finding takes its effect back.
"""

from collections.abc import Iterable, Iterator

from memtend.model.access import Actor
from memtend.model.finding import Finding
from memtend.model.fix import Retire
from memtend.model.verdict import Label
from memtend.store import lifecycle, relations
from memtend.store.database import Database
from memtend.store.rows import version_of
from memtend.store.writer import writing


def quarantines(finding: Finding) -> bool:
    return (finding.check, finding.severity) == ("injection", "error")


def mark(
    database: Database,
    actor: Actor,
    findings: Iterable[Finding],
    *,
    dismissed: bool = False,
    again: bool = False,
) -> None:
    """Give the findings about this store their effect, or take it back if they are `dismissed`.

    With `again` a dismissal was taken back, and so is the release that came with it.
    """
    found = [f for f in findings if f.source == database.location and (quarantines(f) or any(_verdicts(f)))]
    if not found:
        return
    with writing(database, actor, all_rows=True) as writer:
        for owner in sorted({finding.owner for finding in found}):
            writer.lock_owner(owner)
        rows = writer.get({memory.ref for finding in found for memory in finding.memories})
        for finding in found:
            # A finding's copy of a text may be masked, and then only the version tells that it is the same.
            same = {
                m.ref: row
                for m in finding.memories
                if (row := rows.get(m.ref)) and (row["text"] == m.text or version_of(row) == m.version)
            }
            for row in same.values() if quarantines(finding) else ():
                if dismissed:
                    lifecycle.release(writer, row)
                elif again or not row["released_at"]:
                    lifecycle.quarantine(writer, row)
            for one, other, label in _verdicts(finding):
                if one in same and other in same:
                    relations.record(writer, same[one], same[other], None if dismissed else label)


def release_reworded(database: Database, actor: Actor, fixed: Iterable[Finding]) -> None:
    """A person has answered these findings with a new wording, so that is what they want recalled."""
    found = [finding for finding in fixed if finding.source == database.location and quarantines(finding)]
    for finding in found:
        with writing(database, actor, all_rows=True) as writer:
            writer.lock_owner(finding.owner)
            for row in writer.get([memory.ref for memory in finding.memories]).values():
                lifecycle.release(writer, row)


def _verdicts(finding: Finding) -> Iterator[tuple[str, str, Label]]:
    if finding.check == "conflict":
        *older, newest = finding.memories
        yield from ((memory.ref, newest.ref, "conflict") for memory in older)
    elif finding.check == "duplicate" and finding.fix and finding.fix.tier != "review":
        retirements = (change for change in finding.fix.changes if isinstance(change, Retire))
        yield from ((c.target.ref, c.successor.ref, "covered") for c in retirements if c.successor)
