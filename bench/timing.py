"""Timing calls and whole processes."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

MEMTEND = Path(sys.executable).with_name("memtend")
# A child's peak memory starts at its parent's size, so a small parent is put between.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
code = subprocess.call(sys.argv[1:])
seconds = time.perf_counter() - began
print(f"\\n{seconds} {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}", file=sys.stderr)
sys.exit(code)
"""
_PEAK_UNIT = 1 if sys.platform == "darwin" else 1024


class Finished(NamedTuple):
    seconds: float
    peak: int  # resident bytes
    output: str

    @property
    def json(self):
        return json.loads(self.output.splitlines()[-1])


def run(command, *, codes=(0,), **options):
    """Time a process from its start to its exit."""
    words = [str(word) for word in command]
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *words], capture_output=True, text=True, **options
    )
    if done.returncode not in codes:
        sys.exit(
            f"{' '.join(words)} ended with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-4000:]}"
        )
    seconds, peak = done.stderr.split()[-2:]
    return Finished(float(seconds), int(peak) * _PEAK_UNIT, done.stdout)


def memtend(*arguments):
    """Exit code 3 says that something was not checked, as when the judge's time runs out."""
    return run([MEMTEND, *arguments], codes=(0, 3) if arguments[0] in ("check", "fix") else (0,))


def check(*arguments):
    return memtend("check", "--fail-on", "never", *arguments)


def python(code, *arguments):
    return run([sys.executable, "-c", f"import sys, memtend; {code}", *arguments])


def again(command, *arguments):
    """The median seconds of three runs, or those of one that takes over two."""
    first = command(*arguments).seconds
    return first if first > 2 else median([first, *(command(*arguments).seconds for _ in range(2))])


def seconds_of(call, *arguments):
    began = perf_counter()
    call(*arguments)
    return perf_counter() - began


def median_of(call, items):
    return median(seconds_of(call, item) for item in items)
