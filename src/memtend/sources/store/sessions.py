"""Sessions as units. The one change that a fix makes to a session is a redaction."""

import json
from collections.abc import Iterable

from sqlalchemy import Connection, select

from memtend.model.memory import SESSION_REF, Memory, Session
from memtend.model.source import Edit, Image
from memtend.store.schema.memories import sessions

TEXT_FIELDS = ("title", "summary")


def is_session(unit: str) -> bool:
    return unit.startswith(SESSION_REF)


def as_memory(image: Image) -> Memory:
    return Session(id=image["id"], title=image["title"], summary=image["summary"]).as_memory(image["owner"])


def read(connection: Connection, units: Iterable[str]) -> dict[str, Image]:
    query = select(*(sessions.c[name] for name in ("owner", "id", *TEXT_FIELDS)))
    images: dict[str, Image] = {}
    for unit in units:
        owner, id = json.loads(unit.removeprefix(SESSION_REF))
        if row := connection.execute(query.filter_by(owner=owner, id=id)).first():
            images[unit] = {"owner": owner, "id": id, "title": row.title, "summary": row.summary}
    return images


def write(connection: Connection, edit: Edit) -> None:
    this = sessions.update().filter_by(owner=edit.after["owner"], id=edit.after["id"])
    connection.execute(this.values({name: edit.after[name] for name in TEXT_FIELDS}))
