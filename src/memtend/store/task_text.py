"""Clearing memory text out of stored findings and task history. The caller scrubs the database after."""

from collections.abc import Callable, Collection
from typing import Any

import msgspec
from sqlalchemy import delete, null, select, update

from memtend.store import reviews
from memtend.store.database import Database
from memtend.store.schema.journal import findings
from memtend.store.schema.tasks import task_decisions, task_runs


def purge(
    database: Database,
    source: str,
    *,
    refs: Collection[str] | None = None,
    namespace: str | None = None,
) -> int:
    """Clear what may quote some memories of a source, a namespace of it, or all of it. Give the rows changed.

    An agent may have quoted anything that it saw, anywhere, so its words all go.
    """
    here, step = reviews.matching(source=source, namespace=namespace), task_decisions.c
    with database.transaction() as connection:
        connection.execute(update(task_runs).where(task_runs.c.status == "running").values(purged=True))
        if refs is None:
            changed = connection.execute(delete(findings).where(*here)).rowcount
        else:
            reviews.remove(connection, found := reviews.about(connection, refs, *here))
            changed = len(found)
        worded = findings.c.source == source, findings.c.check_name.in_(("proposal", "theme"))
        changed += connection.execute(delete(findings).where(*worded)).rowcount
        quoting = update(task_decisions).where(step.text.is_not(None), step.source.in_((source, "")))
        return changed + connection.execute(quoting.values(text=null())).rowcount


def redact(database: Database, redactor: Callable[[Any], Any]) -> int:
    """Pass all stored text through a Redactor, for a secret that was not known as one when it was stored."""
    changed = 0
    with database.transaction() as connection:
        for id, body in connection.execute(select(findings.c.id, findings.c.body)).all():
            if redactor(value := msgspec.json.decode(body)) != value:
                changed += connection.execute(delete(findings).where(findings.c.id == id)).rowcount
        step = task_decisions.c
        for id, text in connection.execute(select(step.id, step.text).where(step.text.is_not(None))).all():
            if (masked := redactor(text)) != text:
                changed += connection.execute(
                    update(task_decisions).filter_by(id=id).values(text=masked)
                ).rowcount
    return changed
