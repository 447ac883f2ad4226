"""Clearing memory text out of stored findings and task history. The caller scrubs the database after."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, literal, null, or_, select, true, update

from memtend.history import review_queue
from memtend.model.chunking import chunks
from memtend.model.errors import SourceError
from memtend.model.source import is_within
from memtend.model.tasks import LISTED_MEMORIES
from memtend.store.database import Database
from memtend.store.existence import may_exist
from memtend.store.rows import Row, among
from memtend.store.schema.journal import edits, findings
from memtend.store.schema.memories import memories, sessions
from memtend.store.schema.tasks import task_decisions, task_runs
from memtend.store.upkeep import export_file, log
from memtend.store.upkeep.journal_units import VECTORS, entry_unit, units_of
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
            return _drop_findings(
                connection, [row["id"] for row in rows], *review_queue.matching(source=source)
            )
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

    here = review_queue.matching(source=source, namespace=namespace)
    worded = review_queue.matching(source=source, check=_FREELY_WORDED)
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
        *review_queue.matching(source=source, check=_FREELY_WORDED)
    )
    with database.transaction() as connection:
        changed = _blank_steps(connection, source, names_or_quotes)
        quoting = [id for id, body in connection.execute(worded) if any(map(quotes.any_in, _own_words(body)))]
        review_queue.remove(connection, quoting)
        return (
            changed + len(quoting) + _drop_findings(connection, texts, *review_queue.matching(source=source))
        )


def _may_say_more(step: Any) -> bool:
    """Whether its text may be about other memories than those that it lists."""
    return step.subject in _FREELY_WORDED or not 0 < len(step.memories) < LISTED_MEMORIES


def _own_words(body: str) -> list[str]:
    finding = msgspec.json.decode(body)
    changes = (finding.get("fix") or {}).get("changes", ())
    return [finding.get("message", ""), *(c.get(part) or "" for c in changes for part in ("text", "context"))]


def _drop_findings(connection: Connection, refs: Collection[str], *conditions: review_queue.Condition) -> int:
    review_queue.remove(connection, found := review_queue.about(connection, refs, *conditions))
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
        review_queue.remove(connection, leaking)
        for id, text in masked.items():
            connection.execute(update(task_decisions).filter_by(id=id).values(text=text))
    return len(leaking) + len(masked)


def forget_edits(connection: Connection, source: str, ids: Collection[str]) -> None:
    """Fixes to these memories can then no longer be undone."""
    query = edits.delete().where(edits.c.source.concat("") == source, among(edits.c.unit))
    for part in chunks([unit for id in ids for unit in units_of(id)]):
        connection.execute(query, {"values": part})


def files_holding(database: Database, holds: Callable[[str, Row], bool]) -> list[str]:
    """Name the backups and exports in which some row of some table passes a test."""
    with database.reading() as connection:
        written = {
            entry.detail["path"]: entry.detail["kind"] for entry in log.entries(connection, log.WRITING)
        }
    named = []
    for path, kind in written.items():
        try:
            if (partial := export_file.partial_of(Path(path))).exists():
                named.append(f"perhaps the unfinished {kind} {partial}")
            if Path(path).exists() and _holds(Path(path), holds):
                named.append(f"the {kind} {path}")
        except (SourceError, OSError):
            named.append(f"perhaps the {kind} {path}, which cannot be read")
    return named


def mask_sessions(database: Database, secrets: Collection[str], owner: str | None) -> None:
    """Call it in the redaction's own transaction. A session that labels a secret has its own finding."""
    from memtend.text.secrets import Redactor
    from memtend.text.secrets.shapes import is_unique

    redactor = Redactor(list(filter(is_unique, secrets)))
    with database.transaction() as connection:
        for row in connection.execute(
            select(sessions).where(true() if owner is None else sessions.c.owner == owner)
        ).all():
            if (masked := redactor([row.title, row.summary])) != [row.title, row.summary]:
                this = sessions.update().filter_by(owner=row.owner, id=row.id)
                connection.execute(this.values(title=masked[0], summary=masked[1]))


def after_redaction(database: Database, secrets: Collection[str]) -> list[str]:
    """Clear the vectors that were made of the secrets from the journal, and the free pages."""
    from memtend.text.secrets import MARK, Redactor

    redactor = Redactor(secrets)
    with database.transaction() as connection:
        prefix = literal(entry_unit(VECTORS, ""))
        now_masked = select(prefix + memories.c.id).where(memories.c.text.contains(MARK))
        once_masked = select(prefix + edits.c.unit).where(edits.c.before.contains(MARK)).correlate(None)
        of_secrets = or_(edits.c.unit.in_(now_masked), edits.c.unit.in_(once_masked))
        connection.execute(
            edits.delete().where(edits.c.source == database.location, edits.c.state == "done", of_secrets)
        )
    copies = database.scrub()
    if secrets:
        copies += files_holding(database, lambda table, row: table != VECTORS and redactor(row) != row)
    return copies


def _holds(path: Path, holds: Callable[[str, Row], bool]) -> bool:
    return any(holds(table, row) for table, rows in export_file.read(path) for row in rows)
