"""Score the warnings of memtend and of ctxlint against audits of real memory."""

import argparse
import os
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path
from statistics import median

from bench.field import tools
from bench.field.scoring import read_audits, score
from bench.table import duration


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.field", description=__doc__)
    parser.add_argument("clones", type=Path, help="a folder of clones named OWNER__NAME")
    parser.add_argument("audits", type=Path, nargs="+", help="JSON Lines, a line for each repository")
    parser.add_argument("--stores", nargs="+", default=[""], metavar="WORD", help="only those named so")
    parser.add_argument("--only", nargs="+", default=[], metavar="CHECK", help="run only these checks")
    parser.add_argument("--no-ctxlint", action="store_true", help="run only memtend")
    parser.add_argument("--cpu", action="store_true", help="give processor time, for a busy machine")
    parser.add_argument("--errors", action="store_true", help="list wrong warnings and missed labels")
    parser.add_argument("--fixes", action="store_true", help="only list the offered fixes, as diffs")
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("MEMTEND_")]:
        del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiles a package, but not an editable install
    audits = [audit for path in arguments.audits for audit in read_audits(path)]
    audits = [audit for audit in audits if any(word in audit.repository for word in arguments.stores)]
    clones = [arguments.clones.resolve() / audit.repository.replace("/", "__") for audit in audits]
    if not audits:
        parser.error("no audit matches")
    for audit, clone in zip(audits, clones, strict=True):
        head = subprocess.run(["git", "-C", clone, "rev-parse", "HEAD"], capture_output=True, text=True)
        if head.stdout.strip() != audit.commit:
            parser.error(f"{clone} is not a clone at commit {audit.commit}")
    stores = list(zip(audits, clones, strict=True))
    if arguments.fixes:
        for audit, clone in stores:
            list_fixes(audit, clone, arguments.only)
        return
    ours = [(a, tools.memtend(clone, a.folder, arguments.only, arguments.cpu)) for a, clone in stores]
    if arguments.errors:
        for audit, checked in ours:
            list_errors(audit, audit.counted(checked.alarms))
    report("memtend", ours)
    if not arguments.no_ctxlint:
        theirs = [(a, tools.ctxlint(clone, a.folder, arguments.cpu)) for a, clone in stores]
        report("ctxlint", theirs)
        print()
        for run, name in enumerate(("first", "second")):
            ratios = [m.seconds[run] / c.seconds[run] for (_, m), (_, c) in zip(ours, theirs, strict=True)]
            spread = f"{min(ratios):.2f}-{max(ratios):.2f}"
            print(f"memtend's {name} check takes {median(ratios):.2f}× ctxlint's time (median; {spread}).")


def report(tool, results):
    def row(name, results, wanted=lambda alarm: True, timed=False):
        got = score([(a, [*filter(wanted, a.counted(checked.alarms))]) for a, checked in results])
        recall = "" if got.recall is None else f"{got.recall:.0%}"
        precision = f"{got.right / got.alarms:.0%}" if got.alarms else ""
        times = [duration(median(c.seconds[run] for _, c in results)) if timed else "" for run in (0, 1)]
        cells = name, f"{got.found}/{got.harmful}", recall, f"{got.right}/{got.alarms}", precision, *times
        print("|", " | ".join(cells), "|")

    print(f"\n| {tool} | Harmful found | Mean per store | Warnings right | Share | First | Second |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for result in results:
        row(result[0].repository, [result], timed=True)
    row("**All**", results, timed=True)
    for sort in ("falsehood", "redundancy"):
        row(f"checks for {sort}", results, lambda alarm, sort=sort: alarm.sort == sort)
    for check in sorted({alarm.check for _, checked in results for alarm in checked.alarms}):
        row(f"`{check}`", results, lambda alarm, check=check: alarm.check == check)


def list_errors(audit, alarms):
    print(f"\n## {audit.repository}")
    for alarm in audit.wrong(alarms):
        print(f"WRONG {alarm.check} {alarm.passages[0]}: {alarm.message}")
        for passage in alarm.passages:
            print(f"      {passage.text[:400]!r}")
    for label in audit.missed(alarms):
        print(f"MISSED {label.kind} {label.passage}: {label.note}")


def list_fixes(audit, clone, only):
    """Whether a fix loses a true fact takes a reader to say."""
    import memtend
    from memtend.engine.diff import fix_diff

    print(f"\n## {audit.repository}")
    with tempfile.TemporaryDirectory() as home, chdir(clone):
        os.environ["MEMTEND_HOME"] = home
        for finding in memtend.check(audit.folder, repo=".", only=only).findings:
            if finding.fix:
                print(f"\n{finding.check}, {finding.fix.tier}: {finding.message} {finding.fix.summary}.")
                for line in fix_diff(finding):
                    print(f"{line.sign} {line.location}: {line.text}")


if __name__ == "__main__":
    main()
