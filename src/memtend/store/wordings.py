"""What memories said before they were edited. Writer.update keeps each wording that it replaces."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from memtend.model.records import Wording
from memtend.store.rows import Row, among, content_of
from memtend.store.schema.memories import wordings

_EARLIER = select(wordings.c.memory, *(wordings.c[name] for name in Wording.__struct_fields__))


def of(connection: Connection, ids: Collection[str]) -> defaultdict[str, list[Wording]]:
    """Each memory's earlier wordings, the latest first."""
    query = _EARLIER.where(among(wordings.c.memory)).order_by(wordings.c.replaced_at.desc())
    found = defaultdict(list)
    for id, *fields in connection.execute(query, {"values": list(ids)}):
        found[id].append(Wording(*fields))
    return found


def as_of(connection: Connection, rows: list[Row], moment: datetime | None) -> list[Row]:
    if not moment:
        return rows
    earlier = of(connection, [row["id"] for row in rows])
    return [as_worded(row, earlier[row["id"]], moment) for row in rows]


def as_worded(row: Row, earlier: Sequence[Wording], moment: datetime) -> Row:
    """A memory with the wording that it had then. A confirmation is of the present text alone."""
    if not (then := next((one for one in reversed(earlier) if one.replaced_at > moment), None)):
        return row
    row = row | {"context": then.context}
    if then.text == row["text"]:
        return row
    status = "unconfirmed" if row["status"] == "confirmed" else row["status"]
    dates = {"updated_at": then.stated_at, "observed_at": None, "verdicts": None}
    return row | dates | {"text": then.text, "content": content_of(then.text), "status": status}


def redact(connection: Connection, redactor: Callable[[Any], Any], **equal: str) -> None:
    for row in connection.execute(select(wordings).filter_by(**equal)).all():
        if (masked := redactor([row.text, row.context])) != [row.text, row.context]:
            this = wordings.update().filter_by(memory=row.memory, replaced_at=row.replaced_at)
            connection.execute(this.values(text=masked[0], context=masked[1]))
