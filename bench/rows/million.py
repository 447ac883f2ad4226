"""Check, fix and undo at ten times the size."""

import hashlib
import json
import struct
import uuid
from functools import partial
from itertools import islice

import psycopg

import memtend
from bench import corpus, table, timing
from bench.table import Peer

_MEM0 = "mem0 on pgvector"
_BATCH = 100_000
_WIDTH = 384


def prepare(shop):
    for layout in _layouts(shop):
        for count in (shop.size(100_000), shop.size(1_000_000)):
            _copy(shop, layout, count)


def measure(shop):
    small, large = shop.size(100_000), shop.size(1_000_000)
    table.heading(
        f"{large:,} memories in namespaces of 40, command line", "at most 12× the time", "under 4 GB"
    )
    for layout in _layouts(shop):
        before = dict(_steps(shop, layout, small))
        for step, done in _steps(shop, layout, large):
            peer = Peer(f"its own {small:,}", before[step].seconds)
            table.row(f"{step}, {layout}", done.seconds, peer, slower=12, peak=done.peak, under=4)


def _layouts(shop):
    return [*shop.databases[:1], _MEM0, *shop.databases[1:]]


def _steps(shop, layout, count):
    shop.new_home()
    location = _copy(shop, layout, count)
    yield "check", timing.check(location)
    yield "fix", timing.memtend("fix", "--yes", location)
    yield "undo", timing.memtend("undo", "--yes", "--source", location)


def _copy(shop, layout, count):
    if layout == _MEM0:
        return shop.copy_of("PostgreSQL", f"mem0-users-{count}", partial(_fill_mem0, shop, count))
    return shop.copy_of(layout, f"users-{count}", partial(_fill_store, shop, count))


def _memories(shop, count):
    vectors = corpus.word_vectors(shop.texts, _WIDTH)
    for number, (text, row) in enumerate(corpus.small_namespaces(shop.texts, count)):
        yield {"text": text, "namespace": f"user{number // corpus.PER_NAMESPACE}", "vector": vectors[row]}


def _fill_store(shop, count, location):
    memories = _memories(shop, count)
    with memtend.open(location) as store:
        while batch := list(islice(memories, _BATCH)):
            store.remember_many(batch)


def _fill_mem0(shop, count, url):
    """mem0's table, without the vector index, which nothing here reads."""
    with psycopg.connect(url) as database:
        database.execute("CREATE EXTENSION vector")
        database.execute(f"CREATE TABLE mem0 (id UUID PRIMARY KEY, vector vector({_WIDTH}), payload JSONB)")
        with database.cursor().copy("COPY mem0 FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["bytea"] * 3)
            for number, memory in enumerate(_memories(shop, count)):
                text, stated = memory["text"], corpus.stated_at(number)
                payload = {"data": text, "hash": hashlib.md5(text.encode()).hexdigest()}
                payload |= {"user_id": memory["namespace"], "created_at": stated, "updated_at": stated}
                id = uuid.uuid5(uuid.NAMESPACE_OID, str(number))
                vector = struct.pack(">HH", _WIDTH, 0) + memory["vector"].astype(">f4").tobytes()
                copy.write_row((id.bytes, vector, b"\1" + json.dumps(payload).encode()))
