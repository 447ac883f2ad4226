"""Where destroyed text lingers: the journal, free pages, and the files that were written earlier."""

from collections.abc import Callable, Collection
from pathlib import Path

from sqlalchemy import Connection, literal, or_, select, true

from memtend.model.chunking import chunks
from memtend.model.errors import SourceError
from memtend.store.database import Database
from memtend.store.rows import Row, among
from memtend.store.schema.journal import edits
from memtend.store.schema.memories import memories, sessions
from memtend.store.upkeep import export_file, log
from memtend.store.upkeep.units import VECTORS, entry_unit, units_of
from memtend.text.secrets import MARK, Redactor
from memtend.text.secrets.shapes import is_unique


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
