"""Bringing a database to the present schema."""

import re
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from sqlalchemy import Column, Connection, Engine, MetaData, String, Table, event, inspect, select

from memtend.model.errors import SourceError
from memtend.store import schema
from memtend.store.schema.base import metadata

HEAD = "0003"
_ADDED_COLUMNS = re.compile(r"\bmemories\.(?:quarantined_at|released_at|verdicts)\b")  # by 0002

version_table = Table("memtend_version", MetaData(), Column("version_num", String(32), primary_key=True))


def whole_schema() -> MetaData:
    for module in iter_modules(schema.__path__):
        import_module(f"{schema.__name__}.{module.name}")
    return metadata


def stored_version(connection: Connection, location: str) -> str | None:
    """Give the schema's version, or None if memtend has made nothing here."""
    if not inspect(connection).has_table(version_table.name):
        return None
    version = connection.scalar(select(version_table))
    if not isinstance(version, str):
        raise SourceError(f"{location} is damaged: it does not say which version of memtend made it.")
    if version > HEAD:
        raise SourceError(f"{location} was written by a newer memtend. Upgrade memtend to open it.")
    return version


def read_as_present(engine: Engine, version: str) -> None:
    """Let a store that may not be changed be read without its migrations: what it lacks is NULL."""

    def rewrite(_: Connection, __: Any, statement: str, parameters: Any, *___: Any) -> tuple[str, Any]:
        return _ADDED_COLUMNS.sub("NULL", statement), parameters

    if version < "0002":
        event.listen(engine, "before_cursor_execute", rewrite, retval=True)


def create(connection: Connection) -> None:
    """Make a new database at the present version, which is far quicker than loading Alembic."""
    whole_schema().create_all(connection, checkfirst=False)
    version_table.create(connection)
    connection.execute(version_table.insert().values(version_num=HEAD))


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, HEAD)
