"""The conflicts and likely copies that the judge has found among stored memories.

A memory's `verdicts` maps other memories' ids to how it stands to each. A verdict counts only while both
memories hold it, so a new wording cancels all of a memory's verdicts by clearing its own.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from memtend.model.verdict import Label, mirrored
from memtend.store.rows import Row, record_of
from memtend.store.writer import Writer
from memtend.text import copies

_KEPT = 20  # the latest verdicts of one memory
_DEPTH = 20  # how many changes of one fact a recall follows


def record(writer: Writer, one: Row, other: Row, label: Label | None) -> None:
    """Set how `one` stands to `other`, in the database and in both rows. None takes a verdict back."""
    for row, id, own in ((one, other["id"], label), (other, one["id"], label and mirrored(label))):
        if (known := row["verdicts"] or {}).get(id) != own:
            kept = [pair for pair in (known | {id: own}).items() if pair[1]][-_KEPT:]
            row.update(writer.update(row, verdicts=dict(kept) or None))


class Relations:
    """Orders one recall's hits. `read` gives those of some memories that the recall may show."""

    def __init__(self, read: Callable[[Sequence[str]], Mapping[str, Row]]) -> None:
        self._read = read
        self._asked: set[str] = set()
        self.rows: dict[str, Row] = {}

    def arranged(self, ids: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Give each hit, with the one of `ids` whose place it takes. A hit may come more than once.

        A copy gives way to the memory that could replace it, and a newer side of a conflict goes first.
        """
        level: Iterable[str] = ids
        for _ in range(_DEPTH):
            if not (wanted := [id for id in level if id not in self._asked]):
                break
            self._asked.update(wanted)
            self.rows |= (found := self._read(wanted))
            level = {id for row in found.values() for id in row["verdicts"] or ()}
        for id in ids:
            if row := self.rows.get(id):
                yield from ((one["id"], id) for one in (self._group(row) if row["verdicts"] else [row]))

    def conflicts(self, id: str) -> tuple[str, ...]:
        row = self.rows[id]
        return tuple(other["id"] for other in self._related(row, "conflict")) if row["verdicts"] else ()

    def _related(self, row: Row, *labels: Label) -> Iterator[Row]:
        for id, label in (row["verdicts"] or {}).items():
            other = self.rows.get(id)
            if label in labels and other and (other["verdicts"] or {}).get(row["id"]) == mirrored(label):
                yield other

    def _group(self, row: Row) -> list[Row]:
        """A hit, its copies' survivor, and all that contradict them and are newer, the newest first."""
        seen, waiting, shown = {row["id"]}, [row], []
        for one in waiting:
            better = [other for other in self._related(one, "same", "covered") if _replaces(other, one)]
            newer = [other for other in self._related(one, "conflict") if _age(other) > _age(one)]
            if not better:
                shown.append(one)
            waiting += [other for other in (*better, *newer) if other["id"] not in seen]
            seen.update(other["id"] for other in (*better, *newer))
        return sorted(shown, key=_age, reverse=True) or [row]


def _age(row: Row) -> tuple[object, ...]:
    return row["observed_at"] or row["updated_at"], row["id"]


def _replaces(kept: Row, dropped: Row) -> bool:
    first, second = record_of(kept), record_of(dropped)
    if copies.needs_review(first, second):
        return False
    either = dropped["verdicts"][kept["id"]] == "same" and not copies.needs_review(second, first)
    return not either or (copies.rank(first), first.id) > (copies.rank(second), second.id)
