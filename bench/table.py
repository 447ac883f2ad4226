"""Results as the rows of a Markdown table, printed as they come."""

import subprocess
import sys
from typing import NamedTuple


class Peer(NamedTuple):
    name: str
    seconds: float


def heading(title, *targets):
    print(f"\n### {title}\n")
    if targets:
        print(f"Target: {', '.join(targets)}.\n")
    print("| Way | memtend | Beside | Its time | Ratio | Target |\n|---|--:|---|--:|--:|---|", flush=True)


def row(way, seconds, peer=None, *, faster=None, slower=None, peak=None, under=None):
    """`faster` is the least ratio that meets the target, `slower` the most, and `under` is in GB."""
    mine = duration(seconds) + (f", {peak / 1e9:.2f} GB" if peak else "")
    cells, met = [way, mine, "", "", ""], []
    if peer:
        ratio = seconds / peer.seconds if slower else peer.seconds / seconds
        cells[2:] = peer.name, duration(peer.seconds), f"{ratio:.{1 if ratio >= 3 else 2}f}×"
        met += [ratio >= faster] if faster else [ratio <= slower] if slower else []
    met += [peak < under * 1e9] if under else []
    print("|", " | ".join([*cells, "" if not met else "met" if all(met) else "**missed**"]), "|", flush=True)


def by_size(title, columns):
    """`columns` gives, for each size of input, the seconds of each step."""
    print(f"\n### {title}\n\n| |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for step in next(iter(columns.values())):
        print(f"| {step} |", " | ".join(duration(times[step]) for times in columns.values()), "|", flush=True)


def printed_by(module, *arguments):
    """Run a module of bench that prints its own tables."""
    print(f"\n### {module}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"bench.{module}", *arguments], check=True)


def note(text):
    print(f"\n{text}", flush=True)


def duration(seconds):
    value, unit = (seconds, "s") if seconds >= 1 else (seconds * 1000, "ms")
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"
