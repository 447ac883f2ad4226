"""The version of each finding that a command last showed, so that a later one may name it by id alone."""

from collections.abc import Iterable, Sequence

from memtend.model.errors import ChangedError
from memtend.model.finding import Finding
from memtend.text.cache import Cache


class ShownVersions:
    """Each command that lists findings has its own, since a person reads one and not the other."""

    def __init__(self, cache: Cache, command: str) -> None:
        self._cache, self._shelf = cache, f"shown by {command}"

    def of(self, ids: Iterable[str]) -> dict[str, str]:
        return {id: version.decode() for id, version in self._cache.get(self._shelf, ids).items()}

    def note(self, findings: Iterable[Finding]) -> None:
        versions = {finding.id: finding.version for finding in findings}
        if changed := versions.items() - self.of(versions).items():
            self._cache.put(self._shelf, {id: version.encode() for id, version in changed})

    def require_unchanged(self, findings: Sequence[Finding]) -> None:
        shown = self.of(finding.id for finding in findings)
        for finding in findings:
            if shown.get(finding.id) not in (None, finding.version):
                raise ChangedError(
                    f"Finding {finding.id} has changed since it was shown, so nothing was fixed."
                    " `memtend check` shows it as it is now."
                )
