"""A first check of inputs of other shapes."""

from bench import corpus, peers, table, timing
from bench.table import Peer


def prepare(shop):
    timing.run(peers.script("semhash", "fetch"))


def measure(shop):
    notes, lines, copies = shop.size(500), shop.size(5000), shop.size(10_000)
    spread = [text for text, _ in corpus.small_namespaces(shop.texts, copies)]
    shapes = {
        f"{notes:,} notes of 20 sentences": corpus.records(corpus.long_notes(shop.texts, notes)),
        f"{lines:,} CJK lines": corpus.records(corpus.cjk(shop.texts, lines)),
        f"{copies // 5:,} namespaces of 5": corpus.records(spread, 5),
        f"{copies // 40:,} namespaces of 40": corpus.records(spread, 40),
        f"{copies:,} near-copies of one line": corpus.records(corpus.near_copies(copies)),
    }
    table.heading("First check of other shapes, command line")
    for name, records in shapes.items():
        shop.new_home()
        path = shop.json_lines(records)
        peer = Peer("MiniLM + SemHash", timing.run(peers.script("semhash", "deduplicate", path)).seconds)
        done = timing.check(path)
        table.row(name, done.seconds, peer, peak=done.peak)
