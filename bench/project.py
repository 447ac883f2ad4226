"""A made-up git repository with Markdown memory, some of which later commits make false."""

import random
import subprocess
from typing import NamedTuple

from bench import timing

MEMORY = ".claude/memory"
_START = 1_600_000_000
_NOTES_IN_A_FILE = 15


class Size(NamedTuple):
    files: int
    commits: int
    code_notes: int  # each names a function, a path and a constant
    other_notes: int  # real sentences, of which the last commit drops one in ten

    @property
    def false_notes(self):
        return sum(number % 10 < 3 for number in range(self.code_notes))


def build(folder, size, sentences):
    timing.run(["git", "init", "--initial-branch=main", folder])
    with subprocess.Popen(["git", "-C", folder, "fast-import", "--quiet"], stdin=subprocess.PIPE) as git:
        git.stdin.writelines(part.encode() for part in _history(size, sentences))
    timing.run(["git", "-C", folder, "reset", "--hard"])


def _history(size, sentences):
    """The input of git fast-import."""
    draw = random.Random(1)
    paths = [f"src/area{n % 50}/part{n // 50 % 40}/unit_{n}.py" for n in range(size.files)]
    yield _commit(0, (_put(path, _source(n, 0, f"load_{n}")) for n, path in enumerate(paths)))
    # The notes are about the first files, and are written over the last fifth of the history.
    step, notes = max(size.commits // 5 // size.code_notes, 1), []
    for number in range(1, size.commits):
        edited = draw.sample(range(size.code_notes, size.files), 3)
        changes = [_put(paths[n], _source(n, number, f"load_{n}")) for n in edited]
        turn, rest = divmod(number - (size.commits - step * (size.code_notes + 1)), step)
        if rest == 0 and 0 <= turn < size.code_notes:
            notes.append(f"- `load_{turn}` in `{paths[turn]}` is bound by `LIMIT_{turn} = 0`.\n")
            first = turn - turn % _NOTES_IN_A_FILE
            changes.append(_put(f"{MEMORY}/code_{first}.md", "".join(notes[first:])))
        if rest == 0 and 0 <= (n := turn - 1) < size.code_notes and n % 10 < 3:
            moved = f"R {paths[n]} {paths[n].replace('unit', 'moved')}\n"
            renamed = _put(paths[n], _source(n, 0, f"read_{n}"))
            new_value = _put(paths[n], _source(n, 7, f"load_{n}"))
            changes.append((moved, renamed, new_value)[n % 10])
        yield _commit(number, changes)
    lines = [f"- {sentence}\n" for sentence in sentences[: size.other_notes]]
    yield _commit(size.commits, _other_notes(lines))
    yield _commit(size.commits + 1, _other_notes([line if n % 10 else "" for n, line in enumerate(lines)]))


def _other_notes(lines):
    for first in range(0, len(lines), _NOTES_IN_A_FILE):
        yield _put(f"{MEMORY}/other_{first}.md", "".join(lines[first : first + _NOTES_IN_A_FILE]))


def _source(number, revision, name):
    helpers = "".join(f"def step_{number}_{n}(row):\n    return row[{n}] + {revision}\n\n" for n in range(12))
    named = f"def {name}(rows):\n    total = sum(rows)\n    return total\n"
    return f"LIMIT_{number} = {revision}\n\n{named}\n{helpers}"


def _put(path, text):
    return f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n"


def _commit(number, changes):
    stamp = f"committer Bench <bench@example.invalid> {_START + 600 * number} +0000"
    return f"commit refs/heads/main\n{stamp}\ndata 4\nWork\n{''.join(changes)}\n"
