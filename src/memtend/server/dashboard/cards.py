"""A finding as the Review page lays it out, with the decisions that fit it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memtend.checks.registry import check_of, checks, has_rivals
from memtend.engine.chosen_fixes import can_merge, is_rewritable
from memtend.engine.diff import DiffLine, fix_diff, with_texts
from memtend.history.marking import quarantines
from memtend.model.finding import QueuedFinding
from memtend.model.fix import Add, Archive, RepairIndex, Rewrite, kind_of, targets_of
from memtend.model.memory import Memory
from memtend.model.tasks import FindingCount
from memtend.server.dashboard.formatting import clipped, without_folder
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
    effect: str  # if the fix is accepted
    can_keep: bool


@dataclass(frozen=True)
class Card:
    finding: QueuedFinding
    reason: str
    sides: Sequence[CardMemory]
    written: Sequence[Pieces]
    index_lines: Sequence[DiffLine]
    withheld: bool  # another user's, so it came without text
    draft: str | None  # what editing starts from, if it can be edited
    can_accept: bool
    can_archive: bool
    quarantines: bool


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
            effects.get(memory.ref, "Stays" if effects else ""),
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
    return without_folder(with_texts(message, finding.memories[:_MOST_SHOWN]), finding.source)


def _pieces(text: str, other: str) -> Pieces:
    return marked(clipped(text, _CHARACTERS), clipped(other, _CHARACTERS))
