"""Clearing memory text out of stored findings and task history. The caller scrubs the database after."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, null, select, update

from memtend.model.chunking import chunks
from memtend.model.source import is_within
from memtend.model.tasks import LISTED_MEMORIES
from memtend.store import reviews
from memtend.store.database import Database
from memtend.store.presence import may_exist
from memtend.store.rows import Row
from memtend.store.schema.journal import findings
from memtend.store.schema.tasks import task_decisions, task_runs
from memtend.text.quotes import Quotes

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


def after_purge(database: Database, source: str, kind: str, rows: Sequence[Row]) -> int:
    """Clear what a purge of this kind must not leave of these memories. Give how many rows changed."""
    if kind == "duplicates":  # their text lives on, and only the findings about them are out of date
        with database.transaction() as connection:
            return _drop_findings(connection, [row["id"] for row in rows], *reviews.matching(source=source))
    if kind == "expired":
        return purge_quotes(database, source, {row["id"]: row["text"] for row in rows})
    return purge(database, source, refs=[row["id"] for row in rows])


def purge(
    database: Database,
    source: str | None,
    *,
    refs: Collection[str] | None = None,
    namespace: str | None = None,
) -> int:
    """Clear all that may tell of some memories, a namespace or a source. Give how many rows changed."""
    gone = None if refs is None else set(refs)

    def may_quote(step: Any) -> bool:
        if _may_say_more(step):
            return True
        if namespace is not None and not is_within(step.namespace, namespace):
            return False
        return gone is None or not gone.isdisjoint(step.memories)

    here = reviews.matching(source=source, namespace=namespace)
    worded = reviews.matching(source=source, check=_FREELY_WORDED)
    with database.transaction() as connection:
        changed = _blank_steps(connection, source, may_quote)
        changed += connection.execute(delete(findings).where(*worded)).rowcount
        if gone is None:
            return changed + connection.execute(delete(findings).where(*here)).rowcount
        return changed + _drop_findings(connection, gone, *here)


def purge_quotes(database: Database, source: str, texts: Mapping[str, str]) -> int:
    """Clear only what names or quotes these memories, which are given by id."""
    quotes = Quotes([*texts, *texts.values()])

    def names_or_quotes(step: Any) -> bool:
        return any(id in texts for id in step.memories) or (_may_say_more(step) and quotes.any_in(step.text))

    worded = select(findings.c.id, findings.c.body).where(
        *reviews.matching(source=source, check=_FREELY_WORDED)
    )
    with database.transaction() as connection:
        changed = _blank_steps(connection, source, names_or_quotes)
        quoting = [id for id, body in connection.execute(worded) if any(map(quotes.any_in, _own_words(body)))]
        reviews.remove(connection, quoting)
        return changed + len(quoting) + _drop_findings(connection, texts, *reviews.matching(source=source))


def _may_say_more(step: Any) -> bool:
    """Whether its text may be about other memories than those that it lists."""
    return step.subject in _FREELY_WORDED or not 0 < len(step.memories) < LISTED_MEMORIES


def _own_words(body: str) -> list[str]:
    finding = msgspec.json.decode(body)
    changes = (finding.get("fix") or {}).get("changes", ())
    return [finding.get("message", ""), *(c.get(part) or "" for c in changes for part in ("text", "context"))]


def _drop_findings(connection: Connection, refs: Collection[str], *conditions: reviews.Condition) -> int:
    reviews.remove(connection, found := reviews.about(connection, refs, *conditions))
    return len(found)


def _blank_steps(connection: Connection, source: str | None, is_unwanted: Callable[[Any], bool]) -> int:
    """A run that is under way has read the memories already, so it may store no more text."""
    connection.execute(update(task_runs).where(task_runs.c.status == "running").values(purged=True))
    steps = select(_step.id, _step.subject, _step.namespace, _step.memories, _step.text)
    steps = steps.where(
        _step.text.is_not(None), *([] if source is None else [_step.source.in_((source, ""))])
    )
    unwanted = [step.id for step in connection.execute(steps) if is_unwanted(step)]
    for part in chunks(unwanted):
        connection.execute(update(task_decisions).where(_step.id.in_(part)).values(text=null()))
    return len(unwanted)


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
