"""Checking an unchanged Claude Code folder again, and what start-up costs."""

import shutil
import sys
from statistics import median

from bench import peers, table, timing
from bench.table import Peer
from memtend.sources.files.project import slug_of

_REPEATS = 9


def prepare(shop):
    peers.program("sleepsweet")


def measure(shop):
    stores = shop.data / "stores" / "claude-code" / "store"
    by_size = sorted(stores.iterdir(), key=lambda folder: sum(f.stat().st_size for f in folder.iterdir()))
    table.heading("Check again, unchanged Claude Code folder, whole process", "2× faster")
    for folder in (by_size[len(by_size) // 2], by_size[-1]):
        _measure(shop, folder)
    table.row("`memtend --help`", _again([timing.MEMTEND, "--help"]))


def _measure(shop, original):
    """Both tools are run in the project, with no source named, and find its memory by themselves."""
    home = shop.new_home()
    project = home / "project"
    project.mkdir()
    shutil.copytree(original, home / ".claude" / "projects" / slug_of(project) / "memory")
    sleepsweet = [peers.program("sleepsweet", "sleepsweet"), "run", "--json"]
    peer = Peer("SleepSweet", _again(sleepsweet, project))
    size = f"{sum(file.stat().st_size for file in original.iterdir()) // 1000} KB"
    for way, command in [
        ("Command line", [timing.MEMTEND, "check", "--format", "json"]),
        ("Python", [sys.executable, "-c", "import memtend; memtend.check()"]),
    ]:
        table.row(f"{way}, {size}", _again(command, project), peer, faster=2)


def _again(command, folder=None):
    _, *later = (timing.run(command, codes=(0, 1), cwd=folder).seconds for _ in range(1 + _REPEATS))
    return median(later)
