"""A first check, a check after 1% changed, and nominating pairs."""

import random
from time import perf_counter

import memtend
from bench import clients, corpus, peers, served, table, timing
from bench.table import Peer
from memtend.checks.shared.pairing import budget
from memtend.text import neighbours
from memtend.text.judge import Judge

_JUDGED = 1500


def prepare(shop):
    timing.run(peers.script("semhash", "fetch"))
    for database in shop.databases:
        shop.store(database, shop.size(100_000))


def measure(shop):
    count = shop.size(100_000)
    records = list(corpus.records(shop.texts[:count]))
    semhash = timing.run(peers.script("semhash", "deduplicate", shop.json_lines(records)))
    peer = Peer("MiniLM + SemHash", semhash.seconds)
    table.heading(f"First check of {count:,} memories, whole process", "3× faster", "under 2 GB")
    runs = {}
    for way, first, again in _checks(shop, records):
        table.row(way, first.seconds, peer, faster=3, peak=first.peak, under=2)
        runs[way] = first, again
    table.note(f"The peer's peak was {semhash.peak / 1e9:.2f} GB.")
    table.heading("Check again after 1% changed", "10× faster")
    for way, (first, again) in runs.items():
        table.row(way, again.seconds, Peer("its first run", first.seconds), faster=10)
    _nominate(shop, sorted(shop.texts[:count]), semhash.json)


def _checks(shop, records):
    changed = dict(zip(range(0, len(records), 100), shop.spare(len(records)), strict=False))
    edited = [r | {"text": shop.texts[changed[n]]} if n in changed else r for n, r in enumerate(records)]
    for way, check in [("Command line", timing.check), ("Python", _check_in_python)]:
        shop.new_home()
        first = check(path := shop.json_lines(records))
        shop.json_lines(edited).replace(path)
        yield f"{way}, JSON Lines", first, check(path)
    added = shop.memories(list(changed.values()))
    for database in shop.databases:
        shop.new_home()
        first = timing.check(location := shop.store(database, len(records)))
        with memtend.open(location) as store:
            store.remember_many(added)
        yield f"Command line, {database}", first, timing.check(location)
    shop.new_home()
    yield f"HTTP, {shop.databases[0]}", *_check_by_server(shop.store(shop.databases[0], len(records)), added)


def _check_in_python(path):
    return timing.python("memtend.check(sys.argv[1])", path)


def _check_by_server(location, added):
    began = perf_counter()
    with clients.http(location) as client:
        first = served.scans(client, 1, began)
        rounded = [memory | {"vector": memory["vector"].astype(float).round(5).tolist()} for memory in added]
        client.call("/memories/batch", {"memories": rounded})
        return first, served.scans(client, 2, perf_counter())


def _nominate(shop, texts, semhash):
    """What the judge would act on is estimated from a sample of the pairs that the peer found."""
    table.heading(
        f"Nominating pairs among {len(texts):,}", "10× faster", "95% of the pairs that the judge acts on"
    )
    began = perf_counter()
    pairs = neighbours.pairs(texts, floor=budget.floor(len(texts)), limit=budget.NEIGHBOURS)
    table.row(
        "Python, no vectors",
        perf_counter() - began,
        Peer("SemHash, given vectors", semhash["search"]),
        faster=10,
    )
    nominated = {(texts[pair.first], texts[pair.second]) for pair in pairs}
    theirs = sorted({tuple(sorted(pair)) for pair in semhash["pairs"]})
    sample = random.Random(0).sample(theirs, min(len(theirs), _JUDGED))
    verdicts = Judge().compare_many(sample)
    for name, wanted in [("any", lambda v: v.label != "distinct"), ("a likely", lambda v: v.likely)]:
        acted = [pair for pair, verdict in zip(sample, verdicts, strict=True) if wanted(verdict)]
        table.note(
            f"Of {len(sample):,} of SemHash's {len(theirs):,} pairs, the judge gives {name} finding on"
            f" {len(acted):,}. memtend nominates {len(nominated.intersection(acted)):,} of those."
        )
