"""Looking into a store, and putting into it what its own API would refuse."""

import secrets
from pathlib import Path

from sqlalchemy import select

from memtend.engine.apply import apply
from memtend.engine.workspace import Workspace
from memtend.model.finding import Finding
from memtend.model.fix import Fix
from memtend.model.run import Plan
from memtend.store.migrations import whole_schema
from memtend.store.rows import new_ids, read_by
from memtend.store.writer import writing


def rows(mem, table, *leave_out):
    table = whole_schema().tables[table]
    with mem.database.reading() as connection:
        found = connection.execute(select(table).order_by(*table.primary_key)).mappings()
        return [{k: v for k, v in row.items() if k not in ("revision", *leave_out)} for row in found]


def state(mem):
    names = ("memories", "vectors", "keywords", "tags", "derivations")
    return {name: rows(mem, name, "indexed") for name in names}


def run_sql(mem, statement):
    with mem.database.transaction() as connection:
        connection.exec_driver_sql(statement)


def twin_of(mem, record, **changes):
    """A second row with the same text, as an import may bring."""
    with writing(mem.database, mem.actor, all_rows=True) as writer:
        (row,) = read_by(writer.connection, "id", [record.id])
        row |= {"id": new_ids(1)[0], **changes}
        writer.insert([row])
        writer.add_vectors("words", [row], [mem.models.embed("words", [row["text"]])[0].tobytes()])
    return mem.get(row["id"])


def make(mem, *changes, source=None, place=("owner", "default")):
    """Apply one fix through the engine."""
    source, id = source or mem.as_source(), secrets.token_hex(6)
    where = {"owner": place[0], "namespace": place[1]}
    fix = Fix("review", "Change it", changes, id=id, **where)
    about = {"check": "overlap", "severity": "info", "message": "", "location": "", "memories": ()}
    with Workspace(mem.settings) as workspace:
        return apply(
            workspace, Plan([Finding(id=id, fix=fix, source=source.address.key, **about, **where)]), [source]
        )


def traces(mem, word):
    """The tables, and the files beside the store or under MEMTEND_HOME, that hold a word."""
    found = [name for name in whole_schema().tables if word in repr(rows(mem, name))]
    files = [
        path for path in Path(mem.settings.home).rglob("*") if path.is_file() and "backups" not in path.parts
    ]
    if mem.database.dialect == "sqlite":
        mem.database.close()  # reading the file would drop this process's locks on it
        files += Path(mem.database.location).parent.glob("team.db*")
    return found + [path.name for path in files if word.encode() in path.read_bytes()]
