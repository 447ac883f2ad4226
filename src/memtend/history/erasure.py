"""Clearing purged text and redacted secrets from all that memtend keeps beside the memories.

That is the journals, stored findings, task history, the caches and the databases' free pages.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from pathlib import Path, PurePath
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, literal, null, or_, select, true, update

from memtend.history import review_queue, verifications
from memtend.history.file_versions import FileVersions
from memtend.history.journal import Journal
from memtend.history.journals import Journals, distinct
from memtend.history.shown import ShownFindings
from memtend.model.chunking import chunks
from memtend.model.errors import SourceError
from memtend.model.settings import CACHE_FILE, Settings
from memtend.model.source import Address, is_within
from memtend.model.tasks import LISTED_MEMORIES
from memtend.store import wordings
from memtend.store.database import Database
from memtend.store.rows import Row
from memtend.store.schema.journal import edits, findings
from memtend.store.schema.memories import memories, sessions
from memtend.store.schema.tasks import task_decisions, task_runs
from memtend.store.upkeep import export_file, log
from memtend.store.upkeep.journal_units import VECTORS, entry_unit
from memtend.text.cache import Cache
from memtend.text.quotes import Quotes

# An agent may have quoted, anywhere, anything that it saw.
_FREE_TEXT = ("proposal", "theme")
_step = task_decisions.c


def clear_caches(settings: Settings) -> None:
    for cache in (Cache(Path(settings.home) / CACHE_FILE), ShownFindings(Path(settings.home))):
        with closing(cache):
            cache.clear()


def after_purge(settings: Settings) -> None:
    """Any earlier version of a memory file may hold the text."""
    clear_caches(settings)
    with closing(FileVersions(settings.home)) as versions:
        versions.clear()


def before_redaction(
    journals: Journals, source: Address, own: Journal | None, secrets: Collection[str]
) -> None:
    """Call it before the source is written: after a kill, nobody knows the secrets any more."""
    from memtend.text.secrets import Redactor

    redactor = Redactor(secrets)
    with closing(FileVersions(journals.settings.home)) as versions:
        versions.redact(redactor)
    for journal in journals.existing(own):
        related = {each.key for each in journal.sources() if _may_overlap(each.location, source.location)}
        journal.rewrite_images(related, redactor)
    for database in _databases(journals, own):
        redact(database, redactor)


def after_redaction(journals: Journals, own: Journal | None, secrets: Collection[str]) -> None:
    from memtend.text.secrets import Redactor

    clear_caches(journals.settings)
    for database in _databases(journals, own):
        if secrets:  # a task may have stored more meanwhile
            redact(database, Redactor(secrets))
        database.scrub()


def redact(database: Database, redactor: Callable[[Any], Any]) -> None:
    """Clear findings, verdicts, task history and earlier wordings of a secret that was recognised later."""
    with database.reading() as connection:
        bodies = connection.execute(select(findings.c.id, findings.c.body))
        leaking = [id for id, text in bodies if redactor(body := msgspec.json.decode(text)) != body]
        steps = connection.execute(select(_step.id, _step.text).where(_step.text.is_not(None)))
        masked = {id: safe for id, text in steps if (safe := redactor(text)) != text}
    with database.transaction() as connection:
        verifications.erase(database, None, lambda _, kept: redactor(kept) != kept)
        review_queue.remove(connection, leaking)
        wordings.redact(connection, redactor)
        for id, text in masked.items():
            connection.execute(update(task_decisions).filter_by(id=id).values(text=text))


def mask_sessions(own: Journal, secrets: Collection[str]) -> None:
    """Call it in the redaction's own transaction. A session that labels a secret has its own finding."""
    from memtend.text.secrets import Redactor
    from memtend.text.secrets.shapes import is_unique

    redactor = Redactor(list(filter(is_unique, secrets)))
    query = select(sessions).where(true() if own.owner is None else sessions.c.owner == own.owner)
    with own.database.transaction() as connection:
        for row in connection.execute(query).all():
            if (masked := redactor([row.title, row.summary])) != [row.title, row.summary]:
                this = sessions.update().filter_by(owner=row.owner, id=row.id)
                connection.execute(this.values(title=masked[0], summary=masked[1]))


def scrub_store(database: Database, secrets: Collection[str]) -> list[str]:
    """Drop the journalled vectors that were made of the secrets, and name the copies out of reach."""
    from memtend.text.secrets import MARK, Redactor

    redactor, prefix = Redactor(secrets), literal(entry_unit(VECTORS, ""))
    now_masked = select(prefix + memories.c.id).where(memories.c.text.contains(MARK))
    once_masked = select(prefix + edits.c.unit).where(edits.c.before.contains(MARK)).correlate(None)
    of_secrets = or_(edits.c.unit.in_(now_masked), edits.c.unit.in_(once_masked))
    with database.transaction() as connection:
        connection.execute(edits.delete().filter_by(source=database.location, state="done").where(of_secrets))
    copies = database.scrub()
    if secrets:
        copies += files_holding(database, lambda table, row: table != VECTORS and redactor(row) != row)
    return copies


def files_holding(database: Database, holds: Callable[[str, Row], bool]) -> list[str]:
    """Name the backups and exports in which some row of some table passes a test."""
    with database.reading() as connection:
        written = {Path(e.detail["path"]): e.detail["kind"] for e in log.entries(connection, log.WRITING)}
    named = []
    for path, kind in written.items():
        try:
            if (partial := export_file.partial_of(path)).exists():
                named.append(f"perhaps the unfinished {kind} {partial}")
            if path.exists() and any(
                holds(name, row) for name, rows in export_file.read(path) for row in rows
            ):
                named.append(f"the {kind} {path}")
        except (SourceError, OSError):
            named.append(f"perhaps the {kind} {path}, which cannot be read")
    return named


def purge_runs(journals: Journals, run: str | None, namespace: str | None) -> int:
    """Destroy what is kept of a run, or of a namespace in all runs. Give how many edits that was."""
    runs, purged = [journals.find(run)] if run else journals.runs(), 0
    sources = {address.key: address for each in runs for address in each.sources}
    own = {key: journals.own(address) for key, address in sources.items()}
    for each in runs:
        journals.select(each.id)
        for address in each.sources:
            purged += journals.of(own[address.key]).purge(address, run=each.id, namespace=namespace)
    for key in sources if run else [None]:
        if journals.store:
            purge(journals.store.database, key, namespace=namespace)
    after_purge(journals.settings)

    def is_purged(its_namespace: str, kept: dict[str, Any]) -> bool:
        """Of a verdict, a run holds only the correction."""
        return (namespace is None or is_within(its_namespace, namespace)) and (not run or "text" in kept)

    # Even if nothing was left to purge: an earlier try may have been killed just before this.
    for journal in distinct([*journals.existing(with_store=True), *own.values()]):
        for key in sources if run else [None]:
            verifications.erase(journal.database, key, is_purged)
        journal.database.scrub()
    return purged


def purge(
    database: Database, source: str | None, *, refs: set[str] | None = None, namespace: str | None = None
) -> int:
    """Clear all that may tell of some memories, a namespace or a source. Give how many rows changed."""

    def may_quote(step: Any) -> bool:
        is_here = namespace is None or is_within(step.namespace, namespace)
        return _may_say_more(step) or (is_here and (refs is None or not refs.isdisjoint(step.memories)))

    here = review_queue.matching(source=source, namespace=namespace)
    free_text = review_queue.matching(source=source, check=_FREE_TEXT)
    with database.transaction() as connection:
        changed = _blank_steps(connection, source, may_quote)
        changed += connection.execute(delete(findings).where(*free_text)).rowcount
        if refs is None:
            return changed + connection.execute(delete(findings).where(*here)).rowcount
        changed += verifications.erase_about(database, source, refs)
        return changed + review_queue.remove_about(connection, refs, *here)


def purge_quotes(database: Database, source: str, rows: Sequence[Row]) -> int:
    """Clear only what names or quotes these memories. Give how many rows changed."""
    ids = {row["id"] for row in rows}
    quotes, here = Quotes([*ids, *(row["text"] for row in rows)]), review_queue.matching(source=source)

    def names_or_quotes(step: Any) -> bool:
        return not ids.isdisjoint(step.memories) or (_may_say_more(step) and quotes.any_in(step.text))

    query = select(findings.c.id, findings.c.body).where(*here, findings.c.check_name.in_(_FREE_TEXT))
    with database.transaction() as connection:
        changed = _blank_steps(connection, source, names_or_quotes)
        quoting = [id for id, body in connection.execute(query) if any(map(quotes.any_in, _own_words(body)))]
        review_queue.remove(connection, quoting)
        changed += verifications.erase_about(database, source, ids)
        return changed + len(quoting) + review_queue.remove_about(connection, ids, *here)


def after_restore(database: Database, lost: Sequence[Row], backed_up_findings: Sequence[Row]) -> None:
    """Clear what quotes the memories that a backup lacks, and queue the findings that it holds."""
    purge_quotes(database, database.location, lost)
    review_queue.put_back(database, backed_up_findings)


def _databases(journals: Journals, own: Journal | None) -> list[Database]:
    """Tasks keep their history in the configured store, whichever source they ran on."""
    return [j.database for j in distinct([*journals.existing(own, with_store=True), journals.configured])]


def _may_overlap(earlier: str, here: str) -> bool:
    """An earlier run may have reached the same files from above or below, by a link, or before a move."""
    if "://" in earlier or "://" in here:
        return PurePath(earlier).is_relative_to(here) or PurePath(here).is_relative_to(earlier)
    one, other = Path(earlier).resolve(), Path(here).resolve()
    return one.is_relative_to(other) or other.is_relative_to(one) or not one.exists()


def _may_say_more(step: Any) -> bool:
    """Whether its text may be about other memories than those that it lists."""
    return step.subject in _FREE_TEXT or not 0 < len(step.memories) < LISTED_MEMORIES


def _own_words(body: str) -> list[str]:
    finding = msgspec.json.decode(body)
    changes = (finding.get("fix") or {}).get("changes", ())
    return [finding.get("message", ""), *(c.get(part) or "" for c in changes for part in ("text", "context"))]


def _blank_steps(connection: Connection, source: str | None, is_unwanted: Callable[[Any], bool]) -> int:
    """A run that is under way has read the memories already, so it may store no more text."""
    connection.execute(update(task_runs).where(task_runs.c.status == "running").values(purged=True))
    steps = select(_step.id, _step.subject, _step.namespace, _step.memories, _step.text)
    steps = steps.where(_step.text.is_not(None), true() if source is None else _step.source.in_((source, "")))
    unwanted = [step.id for step in connection.execute(steps) if is_unwanted(step)]
    for part in chunks(unwanted):
        connection.execute(update(task_decisions).where(_step.id.in_(part)).values(text=null()))
    return len(unwanted)
