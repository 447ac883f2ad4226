"""Keeping secrets out of findings.

Checks quote fragments, and a fragment of a secret can no longer be recognised. So the checks are given
memories that are masked already, and nothing made from such a memory is ever written back.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from memtend.model.finding import Finding
from memtend.model.fix import Add, Change, RepairIndex, Rewrite, targets_of
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text.cache import Cache
from memtend.text.secrets import Redactor, ScanError, mask, secrets_in


class Shield:
    """Made from what the `secret` check found in one batch of snapshots."""

    def __init__(self, secret_findings: Sequence[Finding], cache: Cache) -> None:
        holders = {memory.ref: memory for finding in secret_findings for memory in finding.memories}
        self._masked = _masked(list(holders.values()), cache) if holders else {}

    def snapshot(self, snapshot: Snapshot) -> Snapshot:
        return replace(snapshot, memories=self._swap(snapshot.memories)) if self._masked else snapshot

    def finding(self, finding: Finding) -> Finding:
        fix = finding.fix
        if fix and any(self._leaks(change) for change in fix.changes):
            fix = None
        return replace(
            finding,
            message=mask(finding.message),
            memories=self._swap(finding.memories),
            fix=fix and replace(fix, summary=mask(fix.summary)),
        )

    def _swap(self, memories: Sequence[Memory]) -> tuple[Memory, ...]:
        return tuple(self._masked.get(memory.ref, memory) for memory in memories)

    def _leaks(self, change: Change) -> bool:
        """Whether a change would show a secret, or write a mask over one. It waits for the redaction."""
        if isinstance(change, RepairIndex):
            return mask(change.old) != change.old or mask(change.new) != change.new
        if isinstance(change, Add | Rewrite):
            return any(target.ref in self._masked for target in targets_of(change))
        return False


def _masked(memories: Sequence[Memory], cache: Cache) -> dict[str, Memory]:
    try:
        secrets = secrets_in(memories, cache)
    except ScanError as error:  # the `secret` check has reported it
        secrets = {secret: kind for found in error.found for secret, kind in found.items()}
    redact = Redactor(secrets, numbered=True)
    return {memory.ref: redact(memory) for memory in memories}
