"""Check, fix and undo at ten times the size."""

import hashlib
import json
import struct
import uuid
from functools import partial
from time import perf_counter

import psycopg

from bench import clients, corpus, served, table, timing
from bench.table import Peer
from bench.workshop import WIDTH

_MEM0 = "mem0 on pgvector"


def prepare(shop):
    for _, _, layout, counts in _ways(shop):
        for count in counts:
            _copy(shop, layout, count)


def measure(shop):
    table.heading("Namespaces of 40, at ten times the size", "at most 12× the time", "under 4 GB")
    for way, steps, layout, counts in _ways(shop):
        before = {}
        for count in counts:
            shop.new_home()
            for step, done in steps(_copy(shop, layout, count)):
                if step in before:
                    name = f"{step} of {count:,}, {layout}, {way}"
                    table.row(name, done.seconds, before[step], slower=12, peak=done.peak, under=4)
                before[step] = Peer(f"its own {count:,}", done.seconds)


def _ways(shop):
    """A check of a million takes over half an hour, so only the last way goes that far."""
    first, *others = shop.databases
    counts = [shop.size(10_000), shop.size(100_000)]
    return [
        *(("command line", _by_command, layout, counts) for layout in (_MEM0, *others)),
        ("HTTP", _by_server, first, counts),
        ("command line", _by_command, first, [*counts, shop.size(1_000_000)]),
    ]


def _by_command(location):
    yield "check", timing.check(location)
    yield "fix", timing.memtend("fix", "--yes", location)
    yield "undo", timing.memtend("undo", "--yes", "--source", location)


def _by_server(location):
    """A server's check is the `scan` task, and its fix is `consolidation`."""
    began = perf_counter()
    with clients.http(location) as client:
        yield "check", served.scans(client, 1, began)
        yield "fix", (fixed := served.job(client, "/runs", {"task": "consolidation"}, "/runs"))
        began = perf_counter()
        assert client.call(f"/runs/{fixed.output}/undo", {})["done"]
        yield "undo", served.finished(client, began)


def _copy(shop, layout, count):
    if layout == _MEM0:
        return shop.copy_of("PostgreSQL", f"mem0-users-{count}", partial(_fill_mem0, shop, count))
    return shop.store_of_users(layout, count)


def _fill_mem0(shop, count, url):
    """mem0's table, without the vector index, which nothing here reads."""
    with psycopg.connect(url) as database:
        database.execute("CREATE EXTENSION vector")
        database.execute(f"CREATE TABLE mem0 (id UUID PRIMARY KEY, vector vector({WIDTH}), payload JSONB)")
        with database.cursor().copy("COPY mem0 FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["bytea"] * 3)
            for number, memory in enumerate(shop.users_memories(count)):
                text, stated = memory["text"], corpus.stated_at(number)
                payload = {"data": text, "hash": hashlib.md5(text.encode()).hexdigest()}
                payload |= {"user_id": memory["namespace"], "created_at": stated, "updated_at": stated}
                id = uuid.uuid5(uuid.NAMESPACE_OID, str(number))
                vector = struct.pack(">HH", WIDTH, 0) + memory["vector"].astype(">f4").tobytes()
                copy.write_row((id.bytes, vector, b"\1" + json.dumps(payload).encode()))
