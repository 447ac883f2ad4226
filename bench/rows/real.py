"""A first and a second check of the stores that real agents wrote."""

import shutil

from bench import table, timing
from bench.table import Peer


def prepare(shop):
    pass


def measure(shop):
    table.heading("Second check of the real stores, command line")
    for store in sorted((shop.data / "stores").glob("*/store")):
        copy = shutil.copytree(store, shop.new_home() / "store")
        first, second = (timing.run([timing.MEMTEND, "check", copy], codes=(0, 1, 3)) for _ in range(2))
        table.row(store.parent.name, second.seconds, Peer("its first run", first.seconds))
