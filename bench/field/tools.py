"""Running memtend and ctxlint on one store, each as its user would."""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from bench import timing
from bench.field.scoring import Alarm, Passage
from bench.peers import TOOLS

CTXLINT_VERSION = "0.14.1"
# The checks that the labels cover.
SORTS = {
    **dict.fromkeys(("dead-path", "dead-name", "changed-value", "outdated", "conflict"), "falsehood"),
    **dict.fromkeys(("refuted", "structure"), "falsehood"),
    **dict.fromkeys(("duplicate", "overlap", "echo", "diary"), "redundancy"),
}
_CTXLINT_SORTS = {
    **dict.fromkeys(("paths", "commands", "contradictions"), "falsehood"),
    "redundancy": "redundancy",
}
_PAIRS = ("conflict", "duplicate", "overlap", "outdated")


class Checked(NamedTuple):
    alarms: list[Alarm]
    seconds: list[float]  # of the first check and the second


def memtend(clone, folder, only, cpu):
    choice = [word for name in only for word in ("--only", name)]
    command = [timing.MEMTEND, "check", folder, "--repo", ".", "--format", "json", "--fail-on", "never"]
    with tempfile.TemporaryDirectory() as home:
        os.environ["MEMTEND_HOME"] = home
        runs = [_timed([*command, *choice], clone, (0, 3), cpu) for _ in range(2)]
    alarms = []
    for finding in runs[0][0]["findings"]:
        check = finding["check"]
        if finding["severity"] != "info" and check in SORTS:
            passages = [_passage(memory["location"], memory["text"]) for memory in finding["memories"]]
            is_pair = check in _PAIRS and len(passages) == 2
            for group in [passages] if is_pair else [[passage] for passage in passages]:
                alarms.append(Alarm(check, SORTS[check], tuple(group), finding["message"]))
    return Checked(alarms, [seconds for _, seconds in runs])


def ctxlint(clone, folder, cpu):
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "ctxlintrc.json")
        config.write_text(json.dumps({"contextFiles": [f"{folder}/**/*.md"]}))
        command = ["node", ctxlint_program(), "--config", config, "--format", "json"]
        runs = [_timed(command, clone, (0, 1), cpu) for _ in range(2)]
    # A line with several faults is one memory, as it is for memtend.
    alarms = {
        (file["path"], issue["line"], issue["check"]): Alarm(
            issue["check"], sort, (Passage(file["path"], issue["line"], issue["line"]),), issue["message"]
        )
        for file in runs[0][0]["files"]
        for issue in file["issues"]
        if issue["severity"] != "info" and (sort := _CTXLINT_SORTS.get(issue["check"]))
    }
    return Checked(list(alarms.values()), [seconds for _, seconds in runs])


def ctxlint_program():
    prefix = TOOLS / "ctxlint"
    package = prefix / "node_modules" / "@yawlabs" / "ctxlint"
    manifest = package / "package.json"
    if not manifest.exists() or json.loads(manifest.read_text())["version"] != CTXLINT_VERSION:
        quiet = ("--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts")
        install = ["npm", "install", "--prefix", prefix, *quiet, f"@yawlabs/ctxlint@{CTXLINT_VERSION}"]
        subprocess.run(install, check=True, stdout=sys.stderr)
    return package / "dist" / "index.js"


def _passage(location, text):
    """A location without a line is a whole file."""
    if place := re.fullmatch(r"(.*):(\d+)", location):
        return Passage(place[1], int(place[2]), int(place[2]) + text.count("\n"), text)
    return Passage(location, 1, sys.maxsize, text)


def _timed(command, clone, codes, cpu):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    finished = timing.run(command, codes=codes, cwd=clone)
    return json.loads(finished.output), used() - before if cpu else finished.seconds
