"""Keeping a whole source's findings for as long as nothing that they rest on has changed.

They rest on the source's stamp, the scope, the settings, the code, the time, and the checks' probes.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, time, timedelta
from functools import partial

import msgspec
from msgspec import Struct

from memtend.checks.context import Context
from memtend.model.digest import digest
from memtend.model.finding import Finding, Unchecked
from memtend.model.memory import Memory
from memtend.model.report import Inventory
from memtend.model.snapshot import Snapshot
from memtend.sources.protocol import Source
from memtend.text import probes
from memtend.text.cache import code_stamp

_SECTION = "scans"
_DAY = timedelta(days=1)


class Scanned(Struct):
    inventory: Inventory
    findings: list[Finding]
    unreadable: list[Unchecked]
    answers: list[tuple[tuple[str, bytes], str]]
    since: datetime
    until: datetime


_decode = msgspec.msgpack.Decoder(Scanned, dec_hook=lambda _, counts: Counter(counts)).decode


class ScanCache:
    """For one source. `view` is all that the caller chose.

    The result without verdicts is kept apart, since `verify` needs it again after each submission.
    """

    def __init__(self, source: Source, view: object, verdicts: Sequence[object], context: Context) -> None:
        self._source, self._view, self._context = source, (view, verdicts), context
        self._key = digest(source.address.key, bool(verdicts))
        self._state = self._present_state()
        self._unreadable: set[Unchecked] = set()
        self._until = datetime.combine(context.now.date(), time(), context.now.tzinfo or UTC) + _DAY

    def recall(self) -> tuple[Inventory, list[Finding | Unchecked]] | None:
        entry = self._context.cache.get(_SECTION, [self._key]).get(self._key, b"") if self._state else b""
        if not entry or not entry.startswith(self._state):
            return None
        try:
            scanned = _decode(entry[len(self._state) :])
        except (ValueError, RecursionError):
            return None
        if not scanned.since <= self._context.now < scanned.until:
            return None
        for question, path, was in probes.asked(dict(scanned.answers)):
            # The sources of one repository ask much the same.
            if self._context.shared(f"{question} of {path}", partial(self._answer, question, path)) != was:
                return None
        return scanned.inventory, [*scanned.unreadable, *scanned.findings]

    def saw(self, snapshot: Snapshot) -> None:
        if self._state:
            self._until = min([self._until, *self._turning_points(snapshot.memories)])
            self._unreadable.update(snapshot.unreadable)

    def forgo(self) -> None:
        """Keep nothing of a source with a secret. What is said of one rests on git's index, too."""
        self._state = b""

    def keep(
        self, inventory: Inventory, results: Sequence[Finding | Unchecked], answers: probes.Answers
    ) -> None:
        from memtend.text.secrets import may_be_cached

        # What could not be checked is tried again, unless the source's own content is the reason.
        findings = [found for found in results if isinstance(found, Finding)]
        unchecked = [found for found in results if isinstance(found, Unchecked)]
        if (
            not self._state
            or not self._unreadable.issuperset(unchecked)
            or self._present_state() != self._state
        ):
            return
        paths = {self._source.address.key, *(path for _, path, _ in probes.asked(answers))}
        if may_be_cached({*paths, *(f"{u.location} {u.reason}" for u in unchecked)}, self._context.cache):
            scanned = Scanned(
                inventory, findings, unchecked, list(answers.items()), self._context.now, self._until
            )
            self._context.cache.put(_SECTION, {self._key: self._state + msgspec.msgpack.encode(scanned)})

    def _present_state(self) -> bytes:
        if (stamp := self._source.stamp()) is None:
            return b""
        source = self._source
        return digest(
            stamp, source.name, source.address, self._view, self._context.settings, code_stamp()
        ).encode()

    def _answer(self, question: str, path: str) -> str:
        if question not in ("history", "work tree"):
            return probes.answer(question, path)
        from memtend.repository.git import Git, GitError
        from memtend.repository.work_tree import WorkTree

        git = self._context.shared(f"git {path}", lambda: Git(path))
        try:
            return git.stamp if question == "history" else WorkTree(git).stamp
        except GitError:
            return "unreadable"

    def _turning_points(self, memories: Iterable[Memory]) -> Iterator[datetime]:
        """When a memory expires, or next counts one more day of being stale."""
        now, stale_days = self._context.now, self._context.settings.stale_days
        for memory in memories:
            if memory.expires_at and memory.expires_at > now:
                yield memory.expires_at
            if (touched := memory.touched_at) and (now - touched).days + 1 >= stale_days:
                yield now + (_DAY - (now - touched) % _DAY) % _DAY
