"""Counting what namespaces hold."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from memtend.model.finding import Finding
from memtend.model.memory import STATEMENT_ROLES
from memtend.model.report import Inventory
from memtend.model.snapshot import Snapshot
from memtend.model.source import Address
from memtend.model.tasks import Statistics

TREND_DAYS = 30


def statistics_of(snapshots: Iterable[Snapshot], findings: Iterable[Finding], now: datetime) -> Statistics:
    """`sessions` counts memories by session; `days` counts those written on each recent day."""
    inventory = Inventory(source="", address=Address("", ""))
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    days = []
    since = now - timedelta(days=TREND_DAYS)
    for snapshot in snapshots:
        inventory.count(snapshot)
        groups["sessions"].update({session.id: 0 for session in snapshot.sessions})
        for index in snapshot.indexes:
            groups["indexed"][index.name] += len(index.entries)
            groups["to index"][index.name] += len(index.expected)
        for memory in snapshot.memories:
            if memory.role in STATEMENT_ROLES:
                if memory.session:
                    groups["sessions"][memory.session] += 1
                if memory.created_at and memory.created_at >= since:
                    days.append(memory.created_at.astimezone(UTC).date())
    groups["days"].update({day.isoformat(): count for day, count in Counter(days).items()})
    for finding in findings:
        groups["checks"][f"{finding.check} {finding.severity}"] += 1
    for name in ("statuses", "types", "repositories", "tools", "clients"):
        groups[name] = getattr(inventory, name)
    if inventory.loaded:
        fullness = round(100 * (inventory.index_fullness or 0))
        groups["session start"].update({"tokens": inventory.loaded_tokens, "index percent": fullness})
    totals = {
        "memories": inventory.memories,
        "namespaces": inventory.namespaces,
        "characters": inventory.characters,
    }
    return {"totals": totals} | {name: dict(counts) for name, counts in groups.items() if counts}


def summed(parts: Iterable[Statistics]) -> Statistics:
    total: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for statistics in parts:
        for group, counts in statistics.items():
            total[group].update(counts)
    return {group: dict(sorted(counts.items())) for group, counts in total.items()}


def memories_in(statistics: Statistics) -> int:
    return statistics.get("totals", {}).get("memories", 0)
