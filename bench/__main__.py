"""Measure memtend beside its peers, for docs/benchmarks.md and docs/accuracy.md."""

import argparse
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from bench import peers
from bench.workshop import DATABASES, Workshop

ROWS = [
    "field",
    "quality",
    "commands",
    "dashboard",
    "unchanged",
    "real",
    "store",
    "reembed",
    "check",
    "shapes",
    "growth",
]


def main():
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with sentences.txt.gz and stores/")
    parser.add_argument("--clones", type=Path, help="the audited repositories, each named OWNER__NAME")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--scale", type=float, default=1, help="of every size, as in 0.1")
    parser.add_argument("--work", type=Path, help="keep the built inputs here, for later runs")
    parser.add_argument("--prepare", action="store_true", help="only install the peers and build the inputs")
    arguments = parser.parse_args()
    if not 0 < arguments.scale <= 1:
        parser.error("the scale must be above 0 and at most 1")
    if not (arguments.data / "sentences.txt.gz").is_file():
        parser.error(f"{arguments.data} has no sentences.txt.gz")
    for name in [name for name in os.environ if name.startswith("MEMTEND_")]:
        del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiles the peers, but not an editable install
    os.environ.update(peers.NO_TELEMETRY, HF_HOME=str(peers.TOOLS / "huggingface"))
    groups = [import_module(f"bench.rows.{name}") for name in arguments.rows]
    with ExitStack() as stack:
        work = arguments.work
        if not work:
            work = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="memtend-bench-")))
            work.chmod(0o755)  # PostgreSQL may run as another user
        shop = Workshop(
            arguments.data.resolve(), work.resolve(), arguments.scale, arguments.databases, arguments.clones
        )
        stack.enter_context(shop)
        for group in groups:
            print(f"{time.strftime('%X')} {group.__name__}", file=sys.stderr)
            (group.prepare if arguments.prepare else group.measure)(shop)


if __name__ == "__main__":
    main()
