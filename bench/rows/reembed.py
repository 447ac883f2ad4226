"""Making every vector of a store again."""

import memtend
from bench import clients, corpus, peers, served, table, timing
from bench.table import Peer


def prepare(shop):
    timing.run(peers.script("semhash", "fetch"))
    for database in shop.databases:
        shop.store(database, shop.size(10_000))


def measure(shop):
    count = shop.size(10_000)
    table.heading(f"Reembed {count:,} with MiniLM", "4× faster")
    peer = timing.run(peers.script("semhash", "embed", shop.json_lines(corpus.records(shop.texts[:count]))))
    calls = Peer("sentence-transformers, encoding alone", peer.json["embedding"])
    process = Peer("sentence-transformers, whole process", peer.seconds)
    for database in shop.databases:
        with memtend.open(shop.store(database, count)) as store:
            table.row(
                f"Python, {database}", timing.seconds_of(lambda: store.reembed(force=True)), calls, faster=4
            )
        done = timing.memtend("reembed", "--force", "--db", shop.store(database, count))
        table.row(f"Command line, {database}", done.seconds, process, faster=4)
        with clients.http(shop.store(database, count), "--no-worker") as client:
            done = served.job(client, "/memory/reembed", {"force": True}, "/operations")
        table.row(f"HTTP, {database}", done.seconds, calls, faster=4)
