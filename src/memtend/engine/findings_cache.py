"""Running checks, and keeping their findings for as long as a namespace stays the same."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec.structs import replace

from memtend.checks import registry
from memtend.checks.context import Context
from memtend.model.digest import digest
from memtend.model.finding import Finding, Unchecked
from memtend.model.snapshot import Snapshot
from memtend.text.cache import code_stamp

if TYPE_CHECKING:
    from memtend.engine.masking import Masker

MASKING_CHECK = "secret"  # it always runs, and first: the other checks see masked memories
_SECTION = "findings"
_Stored = list[tuple[Finding, list[str]]]  # the memories are replaced by their refs


class _Entry(NamedTuple):
    """A namespace has one for each set of checks."""

    snapshot: Snapshot
    key: str
    state: bytes
    stored: bytes | None  # if it was made in this state

    @property
    def place(self) -> tuple[str, str]:
        return self.snapshot.owner, self.snapshot.namespace


def run_checks(
    names: Sequence[str], snapshots: Sequence[Snapshot], context: Context
) -> list[Finding | Unchecked]:
    results: list[Finding | Unchecked] = []
    for name in names if snapshots else ():
        context.progress(f"Checking: {name}", 0, 0)
        results += registry.load(name).find(snapshots, context)
    return results


def find_secrets(snapshots: Sequence[Snapshot], context: Context) -> list[Finding | Unchecked]:
    """Only that a namespace has none is kept, since a finding's ids and places may be the secret."""
    changed = [entry for entry in _entries([MASKING_CHECK], snapshots, context) if entry.stored is None]
    results = run_checks([MASKING_CHECK], [entry.snapshot for entry in changed], context)
    findings = [result for result in results if isinstance(result, Finding)]
    if changed and len(findings) == len(results):
        with_secret = {(finding.owner, finding.namespace) for finding in findings}
        context.cache.put(_SECTION, {e.key: b"" if e.place in with_secret else e.state for e in changed})
    return results


def run_cached_checks(
    names: Sequence[str], snapshots: Sequence[Snapshot], context: Context, masker: "Masker"
) -> list[Finding | Unchecked]:
    """For checks that read nothing but memories and instructions. Findings are masked, then kept."""
    if not names:
        return []
    results: list[Finding | Unchecked] = []
    changed: list[_Entry] = []
    for entry in _entries(names, snapshots, context):
        if (known := _decode(entry, masker)) is None:
            changed.append(entry)
        else:
            results += known
    fresh = masker.results(run_checks(names, [entry.snapshot for entry in changed], context))
    by_namespace: defaultdict[tuple[str, str], _Stored] = defaultdict(list)
    for finding in fresh:
        if isinstance(finding, Unchecked):
            return results + fresh
        refs = [memory.ref for memory in finding.memories]
        bare = replace(finding, memories=(), source="")
        by_namespace[finding.owner, finding.namespace].append((bare, refs))
    if changed:
        encode = msgspec.msgpack.encode
        context.cache.put(_SECTION, {e.key: e.state + encode(by_namespace[e.place]) for e in changed})
    return results + fresh


def _entries(names: Sequence[str], snapshots: Sequence[Snapshot], context: Context) -> Iterator[_Entry]:
    keys = [digest(names, snapshot.source, snapshot.owner, snapshot.namespace) for snapshot in snapshots]
    stored = context.cache.get(_SECTION, keys)
    for key, snapshot in zip(keys, snapshots, strict=True):
        state, value = _state(snapshot, context), stored.get(key, b"")
        yield _Entry(snapshot, key, state, value[len(state) :] if value.startswith(state) else None)


def _decode(entry: _Entry, masker: "Masker") -> list[Finding] | None:
    if entry.stored is None:
        return None
    try:
        stored = msgspec.msgpack.decode(entry.stored, type=_Stored)
        by_ref = {memory.ref: memory for memory in entry.snapshot.memories} if stored else {}
        source = entry.snapshot.source
        return [
            replace(finding, memories=masker.shown([by_ref[ref] for ref in refs]), source=source)
            for finding, refs in stored
        ]
    except (ValueError, KeyError):
        return None


def _state(snapshot: Snapshot, context: Context) -> bytes:
    # `secret` and the other checks mostly ask about one snapshot. It is kept, so its id is not reused.
    return context.shared(f"state {id(snapshot)}", lambda: (snapshot, _state_now(snapshot, context)))[1]


def _state_now(snapshot: Snapshot, context: Context) -> bytes:
    expired = sum(1 for m in snapshot.memories if m.expires_at and m.expires_at <= context.now)
    seen = (
        msgspec.msgpack.encode(snapshot.memories),  # quicker than `digest`, which sorts every memory's fields
        snapshot.sessions,
        snapshot.instructions,
        snapshot.capabilities,
        snapshot.doubt,
    )
    return digest(code_stamp(), context.settings, expired, seen).encode()
