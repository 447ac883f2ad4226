"""What `check` and `review` last showed, so that a later command may name a finding by its id alone.

It guards decisions, so it has a file of its own, and is not lost with the cache.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from memtend.model.digest import digest
from memtend.model.finding import Finding, FindingKey
from memtend.model.report import Report
from memtend.model.source import Address
from memtend.text.cache import Cache

_SourceFindings = tuple[Address, dict[str, tuple[str, str]]]  # each finding's owner and other id, by its id
_MOST_ALERTS = 200  # of one source


class Alert(NamedTuple):
    """As much of a warning or an error as the start of an agent's session needs."""

    id: str
    check: str
    message: str
    lines: list[tuple[str, int, str]]  # each memory's file, line and the start of its text, masked


class ShownFindings(Cache):
    def __init__(self, home: Path) -> None:
        super().__init__(home / "shown.db")

    def versions(self, command: str, ids: Iterable[str]) -> dict[str, str]:
        """Each command has its own, since a person reads one list and not the other."""
        return {id: version.decode() for id, version in self.get(command, ids).items()}

    def save_versions(self, command: str, findings: Iterable[Finding]) -> None:
        versions = {finding.id: finding.version.encode() for finding in findings}
        if changed := versions.items() - self.get(command, versions).items():
            self.put(command, dict(changed))

    def save_sources(
        self, sources: Iterable[Address], view: object, findings: Sequence[Finding], cache: Cache
    ) -> None:
        """Note which findings each source has, so that dismissing one needs no second scan."""
        for address in sources:
            own = {f.id: (f.owner, f.other_id) for f in findings if f.source == address.key}
            key, entry = digest(address.key, view), msgspec.msgpack.encode((address, own))
            if self.get("sources", [key]).get(key) != entry:
                from memtend.text.secrets import may_be_cached

                if may_be_cached([address.key], cache):
                    self.put("sources", {key: entry})

    def save_alerts(self, report: Report, cache: Cache) -> None:
        for inventory in (each for each in report.sources if "://" not in each.address.location):
            address, coverage = inventory.address, inventory.coverage
            self.save_count(("unverified", address.key), coverage.due if coverage else 0)
            own = (f for f in report.findings if f.source == address.key and f.severity != "info")
            alerts = [Alert(f.id, f.check, f.message, _lines_of(f)) for f in islice(own, _MOST_ALERTS)]
            key, state = digest(address.key), digest(alerts).encode() if alerts else b""
            if self.get("alert states", [key]).get(key, b"") != state:
                self.put("alerts", {key: msgspec.msgpack.encode(_masked(alerts, cache))})
                self.put("alert states", {key: state})

    def alerts(self, source: str) -> list[Alert]:
        """Those of the last whole scan."""
        entry = self.get("alerts", [key := digest(source)]).get(key)
        return msgspec.msgpack.decode(entry, type=list[Alert]) if entry else []

    def count(self, name: object) -> int:
        return int(self.get("counts", [key := digest(name)]).get(key, 0))

    def save_count(self, name: object, count: int) -> None:
        if count != self.count(name):
            self.put("counts", {digest(name): str(count).encode()})

    def first_showing(self, audience: str, ids: Iterable[str]) -> set[str]:
        """Note that these findings are shown, and give those that never were before."""
        wanted = set(ids)
        new = wanted - self.get(f"seen by {audience}", wanted).keys()
        self.put(f"seen by {audience}", dict.fromkeys(new, b""))
        return new

    def starting_with(self, prefix: str) -> Iterator[tuple[FindingKey, Address]]:
        for entry in self.get_all("sources").values():
            address, own = msgspec.msgpack.decode(entry, type=_SourceFindings)
            yield from (
                (FindingKey(id, address.key, *own[id]), address) for id in own if id.startswith(prefix)
            )


def _lines_of(finding: Finding) -> list[tuple[str, int, str]]:
    shown = finding.memories[:2]
    return [(m.file, m.line, m.text.strip().partition("\n")[0]) for m in shown if m.file and m.line]


def _masked(alerts: list[Alert], cache: Cache) -> list[Alert]:
    """A finding may hold a credential if the scanner failed, and so may a file's name."""
    from memtend.text.secrets import mask, may_be_cached

    keeps_lines = may_be_cached({file for alert in alerts for file, _, _ in alert.lines}, cache)
    return [
        Alert(id, check, mask(message), [(f, n, mask(text)[:200]) for f, n, text in lines if keeps_lines])
        for id, check, message, lines in alerts
    ]
