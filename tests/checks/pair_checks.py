"""Runs the three pair checks on memories made in the test."""

from datetime import UTC, datetime, timedelta

from memtend.checks import conflict, duplicate, overlap
from memtend.checks.context import Context
from memtend.model.finding import Finding
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.model.source import Capabilities

START = datetime(2026, 3, 1, tzinfo=UTC)


def notes(*entries):
    """Each entry is a text, or a text and its fields. Each is a day newer than the one before."""
    made = []
    for number, entry in enumerate(entries):
        text, fields = (entry, {}) if isinstance(entry, str) else entry
        fields = {"created_at": START + timedelta(days=number), **fields}
        made.append(
            Memory(id=str(number), ref=str(number), version="1", location=f"m:{number}", text=text, **fields)
        )
    return made


def snapshot(memories, namespace="n", **fields):
    capabilities = Capabilities(changes=frozenset({"retire", "rewrite"}))
    return Snapshot(source="m", namespace=namespace, capabilities=capabilities, memories=memories, **fields)


def findings(*snapshots, **context):
    shared = Context(**context)
    return [finding for check in (duplicate, conflict, overlap) for finding in check.find(snapshots, shared)]


def check(*entries):
    return findings(snapshot(notes(*entries)))


def retired(found, tier="safe"):
    fixes = (finding.fix for finding in found if isinstance(finding, Finding))
    return {int(t.id) for fix in fixes if fix and fix.tier == tier for t in fix.retires}
