"""What `check` and `review` last showed, so that a later command may name a finding by its id alone.

It guards decisions, so it has a file of its own, and is not lost with the cache.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from memtend.model.digest import digest
from memtend.model.finding import Finding, FindingKey
from memtend.model.source import Address
from memtend.text.cache import Cache

_SourceFindings = tuple[Address, dict[str, tuple[str, str]]]  # each finding's owner and other id, by its id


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

    def starting_with(self, prefix: str) -> Iterator[tuple[FindingKey, Address]]:
        for entry in self.get_all("sources").values():
            address, own = msgspec.msgpack.decode(entry, type=_SourceFindings)
            yield from (
                (FindingKey(id, address.key, *own[id]), address) for id in own if id.startswith(prefix)
            )
