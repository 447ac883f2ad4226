"""Keeping secrets out of findings.

Checks quote fragments, and a fragment of a secret can no longer be recognised. So the checks are given
memories that are masked already, and nothing made from such a memory is ever written back.
"""

from collections.abc import Sequence
from unicodedata import normalize

from msgspec.structs import replace

from memtend.model.digest import digest
from memtend.model.finding import Finding, Unchecked
from memtend.model.fix import Add, Change, Redact, RepairIndex, Rewrite, Target, targets_of
from memtend.model.memory import MASKED_REF, Memory
from memtend.model.snapshot import Snapshot
from memtend.model.source import Capabilities
from memtend.text.cache import Cache
from memtend.text.secrets import Redactor, known_secrets, mask
from memtend.text.secrets.names import Name, names_in

# A fix would carry the name into the journal, and a redaction would make two users one.
_UNTIL_RENAMED = Capabilities(read_only_because="Nothing is fixed here until the namespace is renamed.")


def _composed(memory: Memory) -> Memory:
    text, heading = normalize("NFC", memory.text), tuple(normalize("NFC", title) for title in memory.heading)
    is_same = text == memory.text and heading == memory.heading
    return memory if is_same else replace(memory, text=text, heading=heading)


class Masker:
    """Made from what the `secret` check found in one batch of snapshots."""

    def __init__(self, secret_findings: Sequence[Finding], cache: Cache) -> None:
        holders = {memory.ref: memory for finding in secret_findings for memory in finding.memories}
        places = {Name(name) for finding in secret_findings for name in (finding.owner, finding.namespace)}
        self._is_needed = bool(secret_findings)
        self._redact = Redactor(known_secrets([*holders.values(), *places], cache), numbered=True)
        self._masked = {ref: self._memory(memory) for ref, memory in holders.items()}

    def snapshot(self, snapshot: Snapshot) -> Snapshot:
        """As checks see it. Accents are composed last, since a secret is known by the form that it has."""
        snapshot = self._masked_snapshot(snapshot) if self._is_needed else snapshot
        if all(m.text.isascii() and not m.heading for m in snapshot.memories):
            return snapshot
        return replace(snapshot, memories=list(map(_composed, snapshot.memories)))

    def _masked_snapshot(self, snapshot: Snapshot) -> Snapshot:
        self._mask_named_by_secrets(snapshot.memories)
        masked = replace(
            snapshot,
            memories=self._masked_versions(snapshot.memories),
            owner=self._masked_name(snapshot.owner),
            namespace=self._masked_name(snapshot.namespace),
        )
        if (masked.owner, masked.namespace) != (snapshot.owner, snapshot.namespace):
            masked = replace(masked, capabilities=_UNTIL_RENAMED)
        if layout := snapshot.layout:
            faults = [
                replace(fault, refs=tuple(map(self._masked_ref, fault.refs))) for fault in layout.faults
            ]
            masked = replace(masked, layout=replace(layout, faults=faults))
        return masked

    def results(self, results: Sequence[Finding | Unchecked]) -> list[Finding | Unchecked]:
        return [self.finding(result) if isinstance(result, Finding) else result for result in results]

    def finding(self, finding: Finding) -> Finding:
        if self._is_needed:
            finding = self._without_known_secrets(finding)
        fix = finding.fix
        if fix and any(self._leaks(change) for change in fix.changes):
            fix = None
        return replace(
            finding,
            message=mask(finding.message),
            evidence=tuple(map(mask, finding.evidence)),
            fix=fix and replace(fix, summary=mask(fix.summary)),
        )

    def shown(self, memories: Sequence[Memory]) -> tuple[Memory, ...]:
        """The memories as a finding holds them."""
        if not self._is_needed:
            return tuple(memories)
        # Each is masked as it was given, since a check may have hidden more of it.
        return tuple(
            self._with_masked_paths(self._memory(m) if m.ref in self._masked else m) for m in memories
        )

    def _without_known_secrets(self, finding: Finding) -> Finding:
        text, fix = self._redact.text, finding.fix
        return replace(
            finding,
            message=text(finding.message),
            evidence=tuple(map(text, finding.evidence)),
            location=text(finding.location),
            owner=self._masked_name(finding.owner),
            namespace=self._masked_name(finding.namespace),
            memories=self.shown(finding.memories),
            fix=fix
            and replace(fix, summary=text(fix.summary), changes=tuple(map(self._retargeted, fix.changes))),
        )

    def _mask_named_by_secrets(self, memories: Sequence[Memory]) -> None:
        """A secret that stands in one memory's text may be the heading or the type of others."""
        names = names_in(memories).union(*{memory.heading for memory in memories})
        if tainted := {name for name in names if self._redact.text(name) != name}:
            for memory in memories:
                if not tainted.isdisjoint((*memory.names(), *memory.heading)):
                    self._masked[memory.ref] = self._memory(memory)

    def _memory(self, memory: Memory) -> Memory:
        masked: Memory = replace(self._redact(memory), ref=self._masked_ref(memory.ref))
        return masked

    def _with_masked_paths(self, memory: Memory) -> Memory:
        """Checks need these as they are, to find the file and to tell what belongs together."""
        parts = {part: getattr(memory, part) for part in ("file", "about", "scope", "section", "depends_on")}
        return replace(memory, **{part: self._redact(value) for part, value in parts.items()})

    def _retargeted(self, change: Change) -> Change:
        """The `secret` check alone saw the memories unmasked."""
        if isinstance(change, Redact) and change.target.ref in self._masked:
            return replace(change, target=Target.of(self._masked[change.target.ref]))
        return change

    def _masked_ref(self, ref: str) -> str:
        return ref if self._redact.text(ref) == ref else MASKED_REF + digest(ref)

    def _masked_name(self, name: str) -> str:
        """Marks are numbered within a batch, so they alone would not keep two namespaces apart."""
        masked = self._redact.text(name)
        return name if masked == name else f"{masked}#{digest(name)[:8]}"

    def _masked_versions(self, memories: Sequence[Memory]) -> tuple[Memory, ...]:
        return tuple(self._masked.get(memory.ref, memory) for memory in memories)

    def _leaks(self, change: Change) -> bool:
        """Whether a change would show a secret, or write a mask over one. It waits for the redaction."""
        if isinstance(change, RepairIndex):
            parts = [change.index, change.entry, change.old, change.new]
            return self._redact(parts) != parts or any(mask(text) != text for text in parts[2:])
        if isinstance(change, Add | Rewrite):
            return any(target.ref in self._masked for target in targets_of(change))
        return False
