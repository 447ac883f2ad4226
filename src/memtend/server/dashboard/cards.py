"""A finding as the Review page lays it out, with the decisions that fit it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memtend.checks.registry import check_of, checks, has_rivals
from memtend.engine.chosen_fixes import can_merge, is_rewritable
from memtend.engine.diff import DiffLine, fix_diff, with_texts
from memtend.history.marking import quarantines
from memtend.model.digest import digest
from memtend.model.finding import Finding, QueuedFinding
from memtend.model.fix import Add, Archive, RepairIndex, Rewrite, kind_of, targets_of
from memtend.model.memory import Memory
from memtend.model.tasks import FindingCount
from memtend.server.dashboard.formatting import clipped, with_short_paths, without_folder
from memtend.server.dashboard.word_diff import marked
from memtend.service.reviews import needs_reading


class Group(NamedTuple):
    title: str
    checks: tuple[str, ...]


_TITLES = {
    "policy": "Secrets and safety",
    "conflicts": "Conflicts",
    "duplicates": "Duplicates",
    "stale": "Stale and outdated",
    "requests": "From agents",
    "other": "Other",
}
_PROPOSED = {"stale": ["archive"], "requests": ["agent-request", "proposal", "theme"]}  # by no check
GROUPS = {
    name: Group(title, (*(c.name for c in checks() if c.group == name), *_PROPOSED.get(name, ())))
    for name, title in _TITLES.items()
}

_EFFECTS = {
    "retire": "Would go",
    "add": "Would be replaced",
    "rewrite": "Would be reworded",
    "archive": "Would be archived",
    "redact": "Still holds the secret",
}
_MOST_SHOWN = 6
_CHARACTERS = 3_000

Pieces = list[tuple[str, bool]]


@dataclass(frozen=True)
class CardMemory:
    memory: Memory
    pieces: Pieces
    can_keep: bool


@dataclass(frozen=True)
class Card:
    finding: QueuedFinding
    reason: str
    sides: Sequence[CardMemory]
    effects: Mapping[str, str]  # what accepting does to each memory, by its ref
    written: Sequence[Pieces]
    index_lines: Sequence[DiffLine]
    withheld: bool  # another user's, so it came without text
    draft: str | None  # what editing starts from, if it can be edited
    can_accept: bool
    can_archive: bool
    quarantines: bool

    @property
    def about(self) -> str:
        return " ".join(subject_keys(self.finding))

    @property
    def bulk_decisions(self) -> list[str]:
        fix = self.finding.fix
        accept = fix and self.can_accept and not (fix.destroys or fix.one_by_one)
        return ["dismiss", *["accept"] * bool(accept), *["archive"] * self.can_archive]


def subject_keys(finding: Finding) -> list[str]:
    """A changed finding has a new id. It shares one of these if it kept its place or one of its memories."""
    names = (finding.location, *(memory.ref for memory in finding.memories[:_MOST_SHOWN]))
    return [digest(finding.check, finding.source, finding.namespace, name)[:12] for name in names]


def group_sizes(counts: Sequence[FindingCount]) -> dict[str, int]:
    return {name: sum(c.count for c in counts if c.check in group.checks) for name, group in GROUPS.items()}


def tier_sizes(counts: Sequence[FindingCount]) -> dict[str, int]:
    safe, likely = sum(c.safe for c in counts), sum(c.likely for c in counts)
    return {"safe": safe, "likely": likely, "review": sum(c.count for c in counts) - safe - likely}


def card_of(finding: QueuedFinding) -> Card:
    memories, changes = finding.memories, finding.fix.changes if finding.fix else ()
    effects = {target.ref: _EFFECTS[kind_of(change)] for change in changes for target in targets_of(change)}
    texts = [change.text for change in changes if isinstance(change, Add | Rewrite)]
    staying = [memory for memory in memories if memory.ref not in effects]
    rivals = has_rivals(finding)
    withheld = bool(memories) and not any(memory.text for memory in memories)
    survivor = staying[0] if len(staying) == 1 and not texts else None
    shown = memories if len(memories) <= _MOST_SHOWN else (*memories[: _MOST_SHOWN - 1], memories[-1])

    def counterpart(memory: Memory) -> str:
        if rivals:
            anchor = survivor or memories[-1]
            return (next(m for m in memories if m is not anchor) if memory is anchor else anchor).text
        return texts[0] if len(texts) == len(memories) == 1 else memory.text

    sides = [
        CardMemory(
            memory,
            _pieces(memory.text, counterpart(memory)),
            rivals and not withheld and memory is not survivor,
        )
        for memory in shown
    ]
    is_open = (check := check_of(finding)) is None or check.editable
    draft = None
    if is_open and not withheld and len(texts) <= 1:
        if texts or can_merge(finding):
            draft = texts[0] if texts else (survivor or memories[-1]).text
        elif is_rewritable(finding):
            draft = memories[0].text
    has_target = len(memories) == 1 or (bool(effects) and bool(staying or not rivals))
    repairs_index = any(isinstance(change, RepairIndex) for change in changes)
    return Card(
        finding,
        finding.message if withheld else _reason(finding),
        sides,
        {memory.ref: effects.get(memory.ref, "Stays") for memory in memories} if effects else {},
        [
            _pieces(text, memories[0].text if len(memories) == 1 else text)
            for text in texts[:_MOST_SHOWN]
            if text
        ],
        list(fix_diff(finding))[:_MOST_SHOWN] if repairs_index else [],
        withheld,
        draft,
        not (withheld and needs_reading(finding, "accept")),
        is_open
        and finding.can_archive
        and has_target
        and not any(isinstance(change, Archive) for change in changes)
        and not (withheld and needs_reading(finding, "archive")),
        quarantines(finding),
    )


def _reason(finding: QueuedFinding) -> str:
    """Evidence is listed apart, so the message ends before it."""
    message = f"{finding.message.partition(':')[0]}." if finding.evidence else finding.message
    message = with_texts(message, finding.memories[:_MOST_SHOWN])
    return with_short_paths(without_folder(message, finding.source))


def _pieces(text: str, other: str) -> Pieces:
    return marked(clipped(text, _CHARACTERS), clipped(other, _CHARACTERS))
