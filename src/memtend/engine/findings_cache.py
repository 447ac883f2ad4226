"""Running checks, and keeping their findings for as long as a namespace stays the same."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from memtend.checks import registry
from memtend.checks.context import Context
from memtend.model.digest import digest
from memtend.model.finding import Finding, Unchecked
from memtend.model.snapshot import Snapshot
from memtend.text.cache import code_stamp

_SHELF = "findings"
_Stored = list[tuple[Finding, list[str]]]  # the memories are replaced by their refs


def run_checks(
    names: Sequence[str], snapshots: Sequence[Snapshot], context: Context
) -> list[Finding | Unchecked]:
    results: list[Finding | Unchecked] = []
    for name in names if snapshots else ():
        context.progress(f"Checking: {name}", 0, 0)
        results += registry.load(name).find(snapshots, context)
    return results


def run_cached_checks(
    names: Sequence[str], snapshots: Sequence[Snapshot], context: Context
) -> list[Finding | Unchecked]:
    """For checks that read nothing but memories and instructions. A namespace has one entry."""
    if not names:
        return []
    keys = [digest(names, snapshot.source, snapshot.owner, snapshot.namespace) for snapshot in snapshots]
    stored = context.cache.get(_SHELF, keys)
    results: list[Finding | Unchecked] = []
    changed: list[tuple[str, bytes, Snapshot]] = []
    for key, snapshot in zip(keys, snapshots, strict=True):
        state = _state(snapshot, context)
        if (known := _decode(stored.get(key, b""), state, snapshot)) is None:
            changed.append((key, state, snapshot))
        else:
            results += known
    fresh = run_checks(names, [snapshot for _, _, snapshot in changed], context)
    by_namespace: defaultdict[tuple[str, str], _Stored] = defaultdict(list)
    for finding in fresh:
        if isinstance(finding, Unchecked):
            return results + fresh
        refs = [memory.ref for memory in finding.memories]
        by_namespace[finding.owner, finding.namespace].append((replace(finding, memories=()), refs))
    if changed:
        encode = msgspec.msgpack.encode
        context.cache.put(
            _SHELF, {k: state + encode(by_namespace[s.owner, s.namespace]) for k, state, s in changed}
        )
    return results + fresh


def _decode(entry: bytes, state: bytes, snapshot: Snapshot) -> list[Finding] | None:
    if not entry.startswith(state):
        return None
    try:
        stored = msgspec.msgpack.decode(entry[len(state) :], type=_Stored)
        by_ref = {memory.ref: memory for memory in snapshot.memories} if stored else {}
        return [replace(finding, memories=tuple(by_ref[ref] for ref in refs)) for finding, refs in stored]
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
