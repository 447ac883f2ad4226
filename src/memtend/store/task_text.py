"""Clearing memory text out of stored findings and task history. The caller scrubs the database after."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from sqlalchemy import delete, null, select, update

from memtend.model.chunking import chunks
from memtend.model.source import is_within
from memtend.model.tasks import LISTED_MEMORIES
from memtend.store import reviews
from memtend.store.database import Database
from memtend.store.presence import may_exist
from memtend.store.schema.journal import findings
from memtend.store.schema.tasks import task_decisions, task_runs

# An agent may have quoted, anywhere, anything that it saw.
_FREELY_WORDED = ("proposal", "theme")
_step = task_decisions.c


@contextmanager
def keeping_history(location: str) -> Iterator[list[Database]]:
    """The configured store, if it exists. It keeps the history of tasks on every source."""
    if may_exist(location):
        with Database(location) as database:
            yield [database]
    else:
        yield []


def purge(
    database: Database,
    source: str | None,
    *,
    refs: Collection[str] | None = None,
    namespace: str | None = None,
) -> int:
    """Clear what may quote some memories, a namespace, or all of a source. Give how many rows changed."""
    gone = None if refs is None else set(refs)

    def may_quote(step: Any) -> bool:
        if step.subject in _FREELY_WORDED or not 0 < len(step.memories) < LISTED_MEMORIES:
            return True
        if namespace is not None and not is_within(step.namespace, namespace):
            return False
        return gone is None or not gone.isdisjoint(step.memories)

    here = reviews.matching(source=source, namespace=namespace)
    steps = select(_step.id, _step.subject, _step.namespace, _step.memories).where(_step.text.is_not(None))
    steps = steps if source is None else steps.where(_step.source.in_((source, "")))
    with database.transaction() as connection:
        connection.execute(update(task_runs).where(task_runs.c.status == "running").values(purged=True))
        if gone is None:
            changed = connection.execute(delete(findings).where(*here)).rowcount
        else:
            reviews.remove(connection, found := reviews.about(connection, gone, *here))
            changed = len(found)
        worded = reviews.matching(source=source, check=_FREELY_WORDED)
        changed += connection.execute(delete(findings).where(*worded)).rowcount
        for part in chunks([step.id for step in connection.execute(steps) if may_quote(step)]):
            changed += connection.execute(
                update(task_decisions).where(_step.id.in_(part)).values(text=null())
            ).rowcount
    return changed


def redact(database: Database, redactor: Callable[[Any], Any]) -> int:
    """Pass all stored text through a Redactor, for a secret that was not known as one when it was stored."""
    with database.reading() as connection:
        bodies = (
            (id, msgspec.json.decode(body))
            for id, body in connection.execute(select(findings.c.id, findings.c.body))
        )
        leaking = [id for id, body in bodies if redactor(body) != body]
        steps = connection.execute(select(_step.id, _step.text).where(_step.text.is_not(None)))
        masked = {id: safe for id, text in steps if (safe := redactor(text)) != text}
    with database.transaction() as connection:
        reviews.remove(connection, leaking)
        for id, text in masked.items():
            connection.execute(update(task_decisions).filter_by(id=id).values(text=text))
    return len(leaking) + len(masked)
