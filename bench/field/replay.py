"""Verify real memory at earlier commits, move forward, and see what is asked about again.

The reader is simulated: it calls a memory true and quotes the line of code that shares the most rare words
with it, or is unsure if no line shares two. Each store is verified at the three commits that wrote most of
its false notes.
"""

import argparse
import math
import os
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean, median

from msgspec.structs import replace

from bench.field.scoring import Passage, read_audits
from memtend.checks.context import Context
from memtend.checks.refuted.standing import Standing
from memtend.engine.scan import read
from memtend.model.verification import Citation, Verification
from memtend.service.checking import Checker

STARTS = 3  # for each store: the commits that wrote the most of what is false now
STEPS = 8  # commits after the first of those, each measured alone
WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")


def git(clone, *arguments):
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, text=True).stdout.split()


def standings_at(clone, commit, folder):
    git(clone, "checkout", "--force", "--quiet", commit)
    if not (clone / folder).exists():
        return []
    context = Context()
    with Checker([clone / folder], {"repo": clone}) as checker:
        batches = (batch for source in checker.sources for batch in read(source, checker.scope))
        return [Standing(snapshot, context) for batch in batches for snapshot in batch]


def words(text):
    return set(map(str.lower, WORD.findall(text)))


def verify(standings):
    """The simulated reader's verdicts, by id."""
    code, having = standings[0].code, defaultdict(list)
    files = {path: code.read(path) for path in code.codebase.code.files if path not in code.memory_files}
    files = {path: text for path, text in files.items() if len(text) < 100_000 and "\0" not in text}
    for path, text in files.items():
        for word in words(f"{path} {text}"):
            having[word].append(path)
    lines = {}

    def evidence(text):
        weights = {w: math.log(len(files) / len(having[w])) for w in sorted(words(text)) if having.get(w)}
        scores = Counter()
        for word, weight in weights.items():
            scores.update(dict.fromkeys(having[word], weight) if weight > 1 else {})
        found = []
        for path, _ in scores.most_common(3):
            if path not in lines:
                lines[path] = [
                    (line.strip(), words(line)) for line in files[path].split("\n") if len(line) < 200
                ]
            for line, own in lines[path]:
                if len(shared := own & weights.keys()) > 1:
                    found.append((sum(weights[word] for word in sorted(shared)), path, line))
        return (Citation(*max(found)[1:]),) if found else ()

    verdicts = {}
    for standing in standings:
        for id, (memory, *_) in standing.by_id.items():
            cited = evidence(memory.text)
            rests_on = standing.rests_on(memory, cited)
            verdicts[id] = Verification(
                id, "true" if cited else "unsure", datetime.now(UTC), (), None, cited, rests_on
            )
    return verdicts


def asked_again(standings, verdicts):
    """For each memory that has a verdict, whether it is due."""
    again = (Standing(replace(s.snapshot, verifications=verdicts), s.context) for s in standings)
    return {id: id in standing.due for standing in again for id in standing.verifications}


def false_passages(audit, clone, standings):
    """Each label that calls something false, with its memories' ids and the commit that wrote the last."""
    for label in (label for label in audit.labels if label.sort == "falsehood"):
        ids, written = [], []
        for standing in standings:
            for memory in standing.readable:
                file = Path(memory.file).relative_to(clone).as_posix()
                if label.passage.overlaps(Passage(file, memory.line, memory.line + memory.text.count("\n"))):
                    ids.append(standing.id_of(memory))
                    history = standing.code.codebase.history
                    written += [history.added_by(memory, line) for line in memory.text.splitlines()]
        if commits := [change.commit for change in written if change]:
            yield label, ids, min(commits, key=lambda commit: commit.age).id


def replay(audit, clone):
    labels = list(false_passages(audit, clone, standings_at(clone, audit.commit, audit.folder)))
    starts = [commit for commit, _ in Counter(c for *_, c in labels if c != audit.commit).most_common(STARTS)]
    verdicts = {start: verify(standings_at(clone, start, audit.folder)) for start in starts}
    now, found, everything = standings_at(clone, audit.commit, audit.folder), [], []
    for start in starts:
        due = asked_again(now, verdicts[start])
        everything += due.values()
        later = git(clone, "rev-list", f"{start}..{audit.commit}")
        for label, ids, written in labels:
            # A label that blames only earlier commits was false already, and the reader's to find.
            blamed = [
                h for h in re.findall(r"\b[0-9a-f]{7,12}\b", label.note) if git(clone, "cat-file", "-t", h)
            ]
            is_new = not blamed or any(commit.startswith(tuple(blamed)) for commit in later)
            if written == start and is_new and (read_then := [id for id in ids if id in due]):
                found.append((label, bool(blamed), any(due[id] for id in read_then)))
    shares = []
    for start in starts[:1]:
        kept = verdicts[start]
        for commit in git(clone, "rev-list", "--reverse", "--first-parent", f"{start}..{audit.commit}")[
            :STEPS
        ]:
            standings = standings_at(clone, commit, audit.folder)
            due = asked_again(standings, kept)
            shares += [mean(due.values())] if due else []
            for standing in standings:  # the reader confirms what it is asked
                for id in (id for id in standing.by_id if due.get(id)):
                    rests_on = standing.rests_on(standing.by_id[id][0], kept[id].evidence)
                    kept = kept | {id: replace(kept[id], rests_on=rests_on)}
    return found, everything, shares


def row(name, found, everything, shares):
    def part(values):
        return f"{sum(values)}/{len(values)} ({mean(values):.0%})" if values else ""

    cells = [part([due for _, is_dated, due in found if is_dated]), part([due for *_, due in found])]
    cells.append(part([due for label, _, due in found if label.harmful]))
    cells += [part(everything), *(f"{of(shares):.1%}" if shares else "" for of in (median, mean))]
    print("|", name, "|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.field.replay", description=__doc__)
    parser.add_argument(
        "clones", type=Path, help="a folder of clones named OWNER__NAME; they are not changed"
    )
    parser.add_argument("audits", type=Path, help="JSON Lines, a line for each repository")
    parser.add_argument("--stores", nargs="+", default=[""], metavar="WORD", help="only those named so")
    arguments = parser.parse_args()
    print("| Store | Became false | False | Harmful | All memory, by then | Median commit | Mean commit |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    totals = [], [], []
    for audit in read_audits(arguments.audits):
        if any(word in audit.repository for word in arguments.stores):
            with tempfile.TemporaryDirectory() as folder:
                os.environ["MEMTEND_HOME"], clone = f"{folder}/home", Path(folder).resolve() / "clone"
                original = arguments.clones.resolve() / audit.repository.replace("/", "__")
                git(folder, "clone", "--quiet", "--shared", "--no-checkout", original, clone)
                row(audit.repository, *(results := replay(audit, clone)))
            totals = [total + result for total, result in zip(totals, results, strict=True)]
    row("**All**", *totals)


if __name__ == "__main__":
    main()
