"""Make up a large repository with memory, and time memtend and ctxlint on it."""

import argparse
import random
import subprocess
from pathlib import Path

from bench import timing
from bench.field import tools
from bench.table import duration

_START = 1_600_000_000
_NOTES = 300
_NOTES_IN_A_FILE = 15


def source(number, revision, name):
    helpers = "".join(f"def step_{number}_{n}(row):\n    return row[{n}] + {revision}\n\n" for n in range(12))
    named = f"def {name}(rows):\n    total = sum(rows)\n    return total\n"
    return f"LIMIT_{number} = {revision}\n\n{named}\n{helpers}"


def stream(files, commits, expected):
    """The input of git fast-import. `expected` gathers the text that a later commit makes false."""

    def put(path, text):
        return f"M 644 inline {path}\ndata {len(text)}\n{text}\n"

    def commit(number, changes):
        stamp = f"committer Bench <bench@example.invalid> {_START + 600 * number} +0000"
        return f"commit refs/heads/main\n{stamp}\ndata 4\nWork\n{''.join(changes)}\n"

    draw = random.Random(1)
    paths = [f"src/area{n % 50}/part{n // 50 % 40}/unit_{n}.py" for n in range(files)]
    yield commit(0, (put(path, source(n, 0, f"load_{n}")) for n, path in enumerate(paths)))
    # The notes are about the first files, and are written over the last fifth of the history.
    step, notes = max(commits // 5 // _NOTES, 1), []
    for number in range(1, commits):
        edited = draw.sample(range(_NOTES, files), 3)
        changes = [put(paths[n], source(n, number, f"load_{n}")) for n in edited]
        turn, rest = divmod(number - (commits - step * (_NOTES + 1)), step)
        if rest == 0 and 0 <= turn < _NOTES:
            notes.append(f"- `load_{turn}` in `{paths[turn]}` is bound by `LIMIT_{turn} = 0`.\n")
            first = turn - turn % _NOTES_IN_A_FILE
            changes.append(put(f"memory/notes_{first}.md", "".join(notes[first:])))
        if rest == 0 and 0 <= (n := turn - 1) < _NOTES and n % 10 < 3:
            changes.append(
                (
                    f"R {paths[n]} {paths[n].replace('unit', 'moved')}\n",
                    put(paths[n], source(n, 0, f"read_{n}")),
                    put(paths[n], source(n, 7, f"load_{n}")),
                )[n % 10]
            )
            expected.append(notes[n][2:-1])
        yield commit(number, changes)


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.field.large", description=__doc__)
    parser.add_argument("folder", type=Path, help="where to make it; one that is there is used again")
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--commits", type=int, default=50_000)
    parser.add_argument("--no-ctxlint", action="store_true", help="run only memtend")
    parser.add_argument("--cpu", action="store_true", help="give processor time, for a busy machine")
    arguments = parser.parse_args()
    if arguments.files <= 2 * _NOTES or arguments.commits <= 2 * _NOTES:
        parser.error(f"it takes more than {2 * _NOTES} files and as many commits")
    folder, expected = arguments.folder.resolve(), []
    parts = stream(arguments.files, arguments.commits, expected)
    if not folder.exists():
        timing.run(["git", "init", "--initial-branch=main", folder])
        with subprocess.Popen(["git", "-C", folder, "fast-import", "--quiet"], stdin=subprocess.PIPE) as git:
            git.stdin.writelines(part.encode() for part in parts)
        timing.run(["git", "-C", folder, "reset", "--hard"])
    for _ in parts:
        pass
    alarms, seconds = tools.memtend(
        folder, "memory", ("dead-path", "dead-name", "changed-value"), arguments.cpu
    )
    found = {alarm.passages[0].text for alarm in alarms}
    right = len(found & set(expected))
    print(f"memtend: {right} of {len(expected)} false notes, and {len(found) - right} others")
    print(f"memtend: first check {duration(seconds[0])}, second {duration(seconds[1])}")
    if not arguments.no_ctxlint:
        print(f"ctxlint: {duration(tools.ctxlint(folder, 'memory', arguments.cpu).seconds[0])}")


if __name__ == "__main__":
    main()
