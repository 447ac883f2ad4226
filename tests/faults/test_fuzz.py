"""Damaged stores are read, or refused with a MemtendError. MEMTEND_TEST_FUZZ sets the rounds."""

import os
import pickle
import random
import sqlite3
import traceback
from contextlib import closing, suppress
from pathlib import Path

import pytest

import memtend
from memtend.sources.databases import qdrant_points
from memtend.sources.databases.safe_pickle import load_pickle
from memtend.tasks.files import load_task
from tests.faults import scenes as s
from tests.faults.processes import FORKS, capped
from tests.sources.builders import BUILDERS, Built, files_of, mem0_payload
from tests.tasks.test_files import OAK_TASK

pytestmark = FORKS
ROUNDS = int(os.environ.get("MEMTEND_TEST_FUZZ", 10))
CHECKS = "drift,expired,noise,relative-date,stale,structure"  # those that start no model
KINDS = (
    *("markdown", "hermes", "json_lines", "json_array", "csv_file", "mcp_graph", "export", "own_sqlite"),
    *(
        "chroma_folder",
        "qdrant_folder",
        "mem0_qdrant",
        "mem0_chroma",
        "langgraph_sqlite",
        "oak",
        "table_sqlite",
    ),
)
SCRAPS = (
    b"\0",
    b"\xff",
    b"\n",
    b"\r",
    b'"',
    b",",
    b"{",
    b"[",
    b"---\n",
    b"```",
    b"\\ud800",
    b"1e999",
    b"null",
)
CELLS = (
    *(
        None,
        "",
        "null",
        "[]",
        "{}",
        "[[1], 2]",
        '{"text": 5}',
        "[" * 5_000,
        "9999-99-99",
        "0001-01-01",
        "a\0b",
    ),
    *(b"", b"\xff\xfe\x00", b"\x80\x04N.", -1, 0, 2**63 - 1, 1e308, float("inf")),
)


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data) + 1)
        match chance.randrange(5):
            case 0:
                data[at : at + 1] = chance.randbytes(1)
            case 1:
                data[at:at] = chance.choice(SCRAPS)
            case 2:
                del data[at : at + chance.choice([1, 8, len(data)])]
            case 3:
                data[at:at] = data[chance.randrange(at + 1) : at][:200]
            case 4:
                data[at : at + 8] = chance.randbytes(8)
    return bytes(data)


def spoil_a_cell(path, chance):
    """Bytes changed at random seldom get past SQLite, so most rounds change what it holds."""
    with closing(sqlite3.connect(path, isolation_level=None)) as database, suppress(sqlite3.Error):
        names = database.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%'").fetchall()
        filled = [name for (name,) in names if database.execute(f'SELECT 1 FROM "{name}"').fetchone()]
        found = database.execute(f'SELECT rowid, * FROM "{(table := chance.choice(filled))}"')
        row, column = chance.choice(found.fetchall()), chance.randrange(1, len(found.description))
        old, new = row[column], chance.choice(CELLS)
        if isinstance(old, bytes | str) and chance.random() < 0.5:
            new = (
                mutated(old, chance)
                if isinstance(old, bytes)
                else mutated(old.encode(), chance).decode("latin-1")
            )
        name = found.description[column][0]
        database.execute(f'UPDATE "{table}" SET "{name}" = ? WHERE rowid = ?', (new, row[0]))
        return f"{table}.{name} = {new!r:.60}"


def build(kind, folder):
    if kind != "export":
        return BUILDERS[kind](folder, s.FACTS, None)
    with s.open_store(s.Sqlite(Path.cwd(), None).store) as store:
        return Built(store.export(folder / "all.jsonl").path)


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_store_never_crashes_its_reader(kind, tmp_path, monkeypatch):
    # A process for each round would be slow.
    monkeypatch.setattr("memtend.text.secrets.kingfisher.scan", lambda texts: [[] for _ in texts])
    built = build(kind, tmp_path)
    whole = {path: data for path, data in sorted(files_of(tmp_path).items()) if data}
    databases = [path for path, data in whole.items() if data.startswith(b"SQLite")]
    assert memtend.check(built.location, only=CHECKS, **built.options).sources

    def fuzz():
        crashes = {}
        for seed in range(ROUNDS):
            chance = random.Random(f"{kind} {seed}")
            if databases and chance.random() < 0.75:
                damage = spoil_a_cell(chance.choice(databases), chance)
            else:
                (damage := chance.choice(list(whole))).write_bytes(mutated(whole[damage], chance))
            try:
                with suppress(memtend.MemtendError):
                    memtend.check(built.location, only=CHECKS, **built.options)
                if kind == "export":
                    with suppress(memtend.MemtendError), s.open_store("new.db") as store:
                        store.import_from(built.location, embed=False)
            except Exception as error:  # noqa: BLE001
                ours = [f for f in traceback.extract_tb(error.__traceback__) if "memtend" in f.filename][-1]
                crashes.setdefault(f"{ours.filename}:{ours.lineno}", f"seed {seed}, {damage}: {error!r:.150}")
            for path in files_of(tmp_path):
                path.unlink()
            for path, data in whole.items():
                path.write_bytes(data)
        return crashes

    crashes = capped(fuzz, seconds=20 + ROUNDS)
    assert not crashes, "\n".join(map(" ".join, crashes.items()))


def test_a_damaged_task_file_is_read_or_refused(tmp_path):
    whole, file = OAK_TASK.encode() + b"sources: [notes.jsonl]\n", tmp_path / "task.yaml"

    def fuzz():
        chance, read = random.Random(0), 0
        for _ in range(ROUNDS * 20):
            file.write_bytes(mutated(whole, chance))
            with suppress(memtend.MemtendError):
                read += bool(load_task(file, tmp_path))
        return read

    assert capped(fuzz, seconds=20 + ROUNDS)


def peak_megabytes():
    import resource
    import sys

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def test_a_damaged_pickle_costs_little():
    record = qdrant_points.record_from(
        mem0_payload("Use tabs."), {"": [0.5] * 8, "bm25": {"indices": [1], "values": [1.0]}}
    )
    whole = pickle.dumps(qdrant_points.point_of("7", record), 3)
    vast_index = b"\x80\x04Nr\0\0\0\x02."
    nest = []
    for _ in range(60):
        nest = [nest, nest]
    endless = whole.replace(b"X\x05\0\0\0alice", pickle.dumps(nest, 3)[2:-1])

    def fuzz():
        chance, start, read = random.Random(0), peak_megabytes(), 0
        for _ in range(ROUNDS * 500):
            with suppress(ValueError):
                read += bool(qdrant_points.unpickled(mutated(whole, chance)))
        for blob in (vast_index, endless):
            with pytest.raises(ValueError, match=r"whole pickle|too often"):
                qdrant_points.unpickled(blob)
        return read, peak_megabytes() - start

    read, grown = capped(fuzz, seconds=20 + ROUNDS)
    assert read and grown < 100


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_a_sound_pickle_is_read(protocol):
    value = {f"r{n}": [n, -(2**n), n / 3, "." * n, None, (True,)] for n in range(400)}
    assert load_pickle(pickle.dumps(value, protocol), {}) == value
