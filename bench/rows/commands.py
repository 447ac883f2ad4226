"""The commands for a coding agent's memory, in a small project and a very large one."""

import json
import sys
import time
from contextlib import chdir
from functools import partial

from bench import clients, project, table, timing
from bench.project import MEMORY, Size

_CLAIM_CHECKS = ("dead-path", "dead-name", "changed-value")


def prepare(shop):
    for size in _sizes(shop):
        _project(shop, size)


def measure(shop):
    columns = {}
    for size in _sizes(shop):
        shop.new_home()
        notes = size.code_notes + size.other_notes
        with chdir(folder := _project(shop, size)):
            try:
                columns[f"{size.files:,} files, {size.commits:,} commits, {notes:,} notes"] = dict(
                    _steps(shop, folder, size)
                )
            finally:
                timing.run(["git", "checkout", "--", MEMORY])
    table.by_size("Commands in a project", columns)


def _sizes(shop):
    return Size(200, 200, 30, 70), Size(*(shop.size(n) for n in (100_000, 50_000, 300, 4700)))


def _project(shop, size):
    name = "-".join(map(str, ("project", *size)))
    return shop.kept(name, partial(project.build, size=size, sentences=shop.texts))


def _steps(shop, folder, size):
    first = timing.check("--format", "json")
    false = {
        memory["text"]
        for finding in json.loads(first.output)["findings"]
        for memory in finding["memories"]
        if finding["check"] in _CLAIM_CHECKS
    }
    print(f"\nIt found {len(false)} false notes, where {size.false_notes} were made false.")
    yield "`check`", first.seconds
    yield "`check` again", timing.again(timing.check)
    yield "`check --new --format sarif`", timing.again(timing.check, "--new", "--format", "sarif")
    yield from _verify(shop)
    yield from _lost()
    yield "`fix --likely`", timing.memtend("fix", "--likely", "--yes").seconds
    yield "`undo`", timing.memtend("undo", "--yes").seconds
    yield "`install`", timing.memtend("install", "claude-code", "--yes").seconds
    yield from _hooks(folder)
    yield "`install --remove`", timing.memtend("install", "claude-code", "--remove", "--yes").seconds


def _verify(shop):
    """The reader's own time is left out: each verdict quotes one line of code."""
    asked = timing.memtend("verify", "--next", "--format", "json")
    yield "`verify --next`", asked.seconds
    evidence = [{"path": "src/area9/part0/unit_9.py", "quote": "def load_9(rows):"}]
    memories = json.loads(asked.output)["memories"]
    verdicts = shop.scratch() / "verdicts.json"
    verdicts.write_text(
        json.dumps([{"id": m["id"], "verdict": "true", "evidence": evidence} for m in memories])
    )
    yield "`verify --submit`", timing.memtend("verify", "--submit", verdicts).seconds
    yield (
        "`verify_next` in Python",
        timing.again(timing.python, "assert memtend.verify_next().remaining >= 0"),
    )
    with clients.mcp(shop.empty("SQLite")) as call:
        yield "`verify_next` over MCP", timing.seconds_of(call, "verify_next")
        yield "`check` over MCP", timing.seconds_of(call, "check")


def _lost():
    listed = timing.memtend("lost", "--format", "json")
    yield "`lost`", listed.seconds
    fact = json.loads(listed.output)["lost"][0]
    yield "`lost --restore`", timing.memtend("lost", "--restore", fact["id"], "--yes").seconds


def _hooks(folder):
    def hook(**event):
        return timing.run([timing.MEMTEND, "hook", "claude-code"], input=json.dumps(event))

    def write(path):
        edit = {"file_path": str(folder / path), "content": "- The importer needs a licence file.\n"}
        return hook(hook_event_name="PreToolUse", tool_name="Write", tool_input=edit)

    def start():
        done = hook(hook_event_name="SessionStart")
        _wait_for_scan()
        return done

    yield "`hook`: a session starts", timing.again(start)
    yield "`hook`: a write to memory", timing.again(write, f"{MEMORY}/new.md")
    yield "`hook`: any other write", timing.again(write, "src/new.py")


def _wait_for_scan():
    """The hook leaves a scan running in the project, which would slow what is timed next."""
    while timing.run(["pgrep", "-f", f"^{sys.executable} -P -m memtend hook"], codes=(0, 1)).output:
        time.sleep(0.1)
