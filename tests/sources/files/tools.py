"""Driving a file source the way the engine does."""

import json
import random
import string

from memtend.model.fix import Fix, Redact, Retire, Rewrite, Target
from memtend.model.memory import STATEMENT_ROLES
from memtend.model.source import Edit, SourceOptions
from memtend.sources.registry import detect


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def one(root, name, content):
    return write(root, {name: content}) / name


def text(path):
    return path.read_bytes().decode()


def tree(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {str(path.relative_to(root)): (path.read_bytes(), path.stat().st_mode) for path in files}


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def token():
    return "ghp_" + "".join(random.Random(7).choices(string.ascii_letters + string.digits, k=36))


def source_at(path, **map):
    (source,) = detect(str(path), SourceOptions(map=map))
    return source


def snapshots(path, **map):
    source = source_at(path, **map)
    return list(source.read(source.namespaces()))


def memories(path, roles=STATEMENT_ROLES, **map):
    return [m for snapshot in snapshots(path, **map) for m in snapshot.memories if m.role in roles]


def texts(path, roles=STATEMENT_ROLES, **map):
    return [memory.text for memory in memories(path, roles, **map)]


def unreadable(path):
    return [fault for snapshot in snapshots(path) for fault in snapshot.unreadable]


def fix(*changes, namespace="default"):
    return Fix("review", "test", changes, id=f"fix-{id(changes)}", namespace=namespace)


def retire(memory, successor=None):
    return fix(Retire(Target.of(memory), "duplicate", successor and Target.of(successor)))


def rewrite(memory, new):
    return fix(Rewrite(Target.of(memory), new))


def redact(memory):
    return fix(Redact(Target.of(memory)))


def attempt(path, *fixes):
    source = source_at(path)
    with source.lock():
        capture = source.capture(fixes)
        source.apply(capture.edits)
    units = [edit.unit for edit in capture.edits]
    assert source.images(units) == {edit.unit: edit.after for edit in capture.edits}
    return capture


def apply(path, *fixes):
    capture = attempt(path, *fixes)
    assert not capture.skipped
    return capture


def undo(path, capture):
    source = source_at(path)
    for edit in reversed(capture.edits):
        current = source.images([edit.unit])[edit.unit]
        source.apply([Edit(edit.unit, current, source.revert(edit, current), edit.fixes)])


def append(path, more):
    with path.open("ab") as file:
        file.write(more.encode())
