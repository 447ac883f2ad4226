"""Bulk import, recall and one durable write."""

from statistics import median

import msgspec

import memtend
from bench import clients, corpus, peers, table, timing
from bench.table import Peer

_CALLS = 100
_PEER_QUERIES = 15  # they take up to a second each
_PROCESSES = 3
_HTTP_BATCH = 2000  # about half of what a request may hold; Chroma gets its largest batch


def prepare(shop):
    peers.program("chroma")
    _export(shop, shop.size(100_000))
    for count in (shop.size(10_000), shop.size(100_000)):
        _mem0(shop, count)
        for database in shop.databases:
            shop.store(database, count)


def measure(shop):
    small, large = shop.size(10_000), shop.size(100_000)
    chroma = {count: shop.scratch() for count in (small, large)}
    loads = {count: _chroma(shop, "load", folder, range(count)) for count, folder in chroma.items()}
    _import(shop, large, loads[large])
    for count, folder in chroma.items():
        _recall(shop, count, folder)
    _write(shop, large, chroma[large])


def _chroma(shop, action, folder, rows):
    return timing.run(peers.script("chroma", action, folder, shop.sample(rows)))


def _mem0(shop, count):
    def load(folder):
        folder.mkdir()
        timing.run(peers.script("mem0", "load", folder, shop.sample(range(count))))

    return shop.kept(f"mem0-{count}", load)


def _export(shop, count):
    return shop.kept(
        f"export-{count}.jsonl",
        lambda path: timing.memtend("export", path, "--db", shop.store("SQLite", count)),
    )


def _import(shop, count, chroma):
    table.heading(f"Bulk import of {count:,}, vectors given", "5× faster")
    calls, process = Peer("Chroma", chroma.json["total"]), Peer("Chroma, whole process", chroma.seconds)
    memories, export = shop.memories(range(count)), _export(shop, count)
    batches = (memories[start : start + _HTTP_BATCH] for start in range(0, count, _HTTP_BATCH))
    bodies = [_encoded({"memories": batch}) for batch in batches]
    for database in shop.databases:
        with memtend.open(shop.empty(database)) as store:
            table.row(
                f"Python, {database}", timing.seconds_of(store.remember_many, memories), calls, faster=5
            )
        done = timing.memtend("import", export, "--db", shop.empty(database))
        table.row(f"Command line, {database}", done.seconds, process, faster=5)
        with clients.http(shop.empty(database), "--no-worker") as client:
            seconds = sum(timing.seconds_of(client.call, "/memories/batch", body) for body in bodies)
        table.row(f"HTTP, {database}", seconds, calls, faster=5)


def _recall(shop, count, chroma):
    table.heading(f"Recall of 10 in a namespace of {count:,}", "10× faster than each")
    few = shop.spare(_PEER_QUERIES)
    rivals = [
        Peer(
            "mem0",
            timing.run(peers.script("mem0", "query", _mem0(shop, count), shop.sample(few))).json["median"],
        ),
        Peer("Chroma, filtered", _chroma(shop, "query", chroma, few).json["median"]),
    ]
    unfiltered = Peer("Chroma, no filter", _chroma(shop, "query-unfiltered", chroma, few).json["median"])
    process = Peer("Chroma, whole process", _chroma(shop, "query", chroma, few[:1]).seconds)
    quickest = min(rivals, key=lambda peer: peer.seconds)
    queries = [
        [{"query": m["text"], "namespace": m["namespace"], "vector": m["vector"]} for m in batch]
        for batch in _batches(shop)
    ]
    for database in shop.databases:
        ways = _by_each_way(shop.store(database, count), "recall", "/recall", queries)
        for peer in rivals:
            table.row(f"Python, {database}", ways["Python"], peer, faster=10)
        table.row(f"Python, {database}", ways["Python"], unfiltered)
        table.row(f"HTTP, {database}", ways["HTTP"], quickest, faster=10)
        table.row(f"MCP, {database}, with embedding", ways["MCP"], quickest)
        table.row(f"Command line, {database}, with embedding", ways["Command line"], process)


def _write(shop, count, chroma):
    table.heading(f"One durable write to a store of {count:,}", "2× faster")
    peer = Peer("Chroma", _chroma(shop, "write", chroma, shop.spare(_CALLS)).json["median"])
    process = Peer("Chroma, whole process", _chroma(shop, "write", chroma, shop.spare(1, _CALLS)).seconds)
    for database in shop.databases:
        with memtend.open(shop.store(database, count)) as store:
            plain = timing.median_of(lambda given: store.remember(**given, screen=False), _batches(shop)[0])
        table.row(f"Python, {database}, not screened", plain, peer, faster=2)
        ways = _by_each_way(shop.store(database, count), "remember", "/memories", _batches(shop))
        table.row(f"Python, {database}", ways["Python"], peer, faster=2)
        table.row(f"HTTP, {database}", ways["HTTP"], peer, faster=2)
        table.row(f"MCP, {database}, with embedding", ways["MCP"], peer)
        table.row(f"Command line, {database}, with embedding", ways["Command line"], process)


def _batches(shop):
    """New texts for each way, since a repeated write or recall has less to do."""
    return [shop.memories(shop.spare(_CALLS, way * _CALLS)) for way in range(4)]


def _by_each_way(location, action, path, batches):
    """Median seconds. MCP and the command line take no vector, so they embed the text."""
    in_python, by_http, by_mcp, by_command = batches
    ways = {}
    with memtend.open(location) as store:
        ways["Python"] = timing.median_of(lambda given: getattr(store, action)(**given), in_python)
    with clients.http(location, "--no-worker") as client:
        ways["HTTP"] = timing.median_of(lambda body: client.call(path, body), list(map(_encoded, by_http)))
        question = in_python[0].get("query") or in_python[0]["text"]
        assert client.call("/search", _encoded({"query": question, "vector": in_python[0]["vector"]}))["hits"]
    with clients.mcp(location) as call:
        ways["MCP"] = timing.median_of(
            lambda given: call(action, **given), list(map(_without_vector, by_mcp))
        )
    texts = [given.get("text") or given["query"] for given in by_command[:_PROCESSES]]
    runs = (timing.memtend(action, "--db", location, "-n", corpus.NAMESPACE, "--", text) for text in texts)
    return ways | {"Command line": median(run.seconds for run in runs)}


def _without_vector(given):
    return {name: value for name, value in given.items() if name != "vector"}


def _encoded(body):
    """Vectors go as base64. Bodies are encoded outside the timing."""
    return msgspec.json.encode(body, enc_hook=lambda vector: vector.astype("<f4").tobytes())
