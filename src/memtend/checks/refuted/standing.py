"""Which memories of a namespace a reader should verify, and which of their verdicts still stand."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from memtend.checks.context import Context
from memtend.checks.refuted.fingerprints import Fingerprints
from memtend.checks.shared.repository_access import is_present
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.model.verification import (
    Basis,
    Citation,
    Coverage,
    Verification,
    is_markdown,
    passage_id,
    setting_of,
)
from memtend.repository.git import GitError
from memtend.text.anchors import anchors

_CHANGES = {
    "quote": "the quoted code in {} changed",
    "absent": "`{}` is in the code now",
    "name": "`{}` changed",
    "path": "{} changed",
    "commits": "many commits were made since it was read",
}
_NEW_COMMIT = "a later commit speaks of it"
_ONLY_LINKS = re.compile(r"\W*+\w++(?: \w++)?(?:[^\w\[]*+(?:and )?\[\[[^\]]*+\]\])++\W*+")
_LEAD_IN = re.compile(r"[^.;:!?\n]*+:[*_]*")  # of one clause


class Standing:
    """Any question may raise `GitError`."""

    def __init__(self, snapshot: Snapshot, context: Context) -> None:
        self.snapshot, self.context = snapshot, context

    @cached_property
    def readable(self) -> list[Memory]:
        return [m for m in self.snapshot.memories if _says_something(m) and m.is_live(self.context.now)]

    @cached_property
    def by_id(self) -> dict[str, list[Memory]]:
        """Copies under one heading share an id, and so a verdict."""
        found: dict[str, list[Memory]] = {}
        for memory in self.readable:
            found.setdefault(self.id_of(memory), []).append(memory)
        return found

    @cached_property
    def verifications(self) -> dict[str, Verification]:
        """Those of memories that still say what was read."""
        kept = self.snapshot.verifications
        return {id: kept[id] for id in self.by_id if id in kept} if kept else {}

    @cached_property
    def code(self) -> Fingerprints | None:
        repository = self.snapshot.repository
        if not repository or not is_present(repository):
            return None
        root = Path(repository.root).resolve()
        files = {Path(file).resolve() for file in {m.file for m in self.snapshot.memories} if file}
        own = {file.relative_to(root).as_posix() for file in files if file.is_relative_to(root)}
        return Fingerprints(repository.root, own, self.context)

    @cached_property
    def due(self) -> dict[str, str]:
        """By id, what changed since its verdict. That is empty if it has none."""
        found = dict.fromkeys(self.by_id, "")
        for id, kept in self.verifications.items():
            if changes := [each for each, was in kept.rests_on if self._now(each) != was]:
                changed = min(changes, key=lambda each: each.kind not in ("quote", "name", "path"))
                found[id] = _CHANGES.get(changed.kind, _NEW_COMMIT).format(changed.subject)
            elif not self.holds(kept):
                found[id] = "the memory that was cited for it changed"
            elif kept.verdict != "skipped":
                del found[id]
        return found

    def id_of(self, memory: Memory) -> str:
        return passage_id(self.snapshot.owner, self.snapshot.namespace, memory)

    def rests_on(self, memory: Memory, evidence: Sequence[Citation] = ()) -> tuple[tuple[Basis, str], ...]:
        """What a verdict on this memory would rest on now."""
        return tuple(sorted(self.code.rests_on(memory, evidence).items())) if self.code else ()

    def holds(self, verification: Verification) -> bool:
        """Whether its evidence is still there, whatever has changed around that."""
        cited = {each: was for each, was in verification.rests_on if each.kind in ("quote", "absent")}
        return all(each.memory in self.by_id for each in verification.evidence if each.memory) and all(
            self.code and bool(self._now(each)) == bool(was) for each, was in cited.items()
        )

    def coverage(self) -> Coverage:
        if not self.verifications:  # it spares a large store the ids
            return Coverage(due=len({(m.file, setting_of(m)[-1:], m.text, m.context) for m in self.readable}))
        counts = Counter(kept.verdict for id, kept in self.verifications.items() if id not in self.due)
        return Coverage(counts["true"], counts["false"], counts["unsure"], len(self.due))

    def _now(self, basis: Basis) -> str | None:
        return self.code.at(basis) if self.code else None


def standing_of(snapshot: Snapshot, context: Context) -> Standing:
    # It holds the snapshot, so the id is not reused.
    return context.shared(f"standing {id(snapshot)}", lambda: Standing(snapshot, context))


def coverage_of(snapshots: Sequence[Snapshot], context: Context) -> Coverage | None:
    try:
        return Coverage.total(standing_of(snapshot, context).coverage() for snapshot in snapshots)
    except GitError:  # the check reports it
        return None


def _says_something(memory: Memory) -> bool:
    """Headings, bare lead-ins and lists of links cannot be false. Of markup, code blocks can."""
    text = memory.text
    if memory.role == "markup":
        is_prose = is_markdown(memory) and not text.startswith(("---", "<!--", "#"))
        return is_prose and not text.endswith("---") and ("`" in text or "~~~" in text)
    if memory.fragment and _ONLY_LINKS.fullmatch(text):
        return False
    if memory.fragment and _LEAD_IN.fullmatch(text):
        return bool(anchors(text))
    return memory.role != "file"
