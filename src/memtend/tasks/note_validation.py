"""Validating what a language model wrote, before it can become a memory."""

from collections.abc import Sequence

from msgspec.structs import replace

from memtend.checks.shared.pairing.replacement import Replacement
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text import anchors, sentences
from memtend.text.display import one_line
from memtend.text.injection import injection_reasons
from memtend.text.judge import Judge, merge_faults
from memtend.text.secrets import MARK, secrets_in
from memtend.text.words import content

_LONGEST_NOTE = 20_000
_KNOWN_FRACTION = 0.6  # of a sentence's words, which the originals must have


def note_faults(text: str, *, scanned: bool = False) -> list[str]:
    """`scanned`: the caller has searched it for credentials, which is quicker for many at once."""
    if not text.strip() or len(text) > _LONGEST_NOTE:
        return [f"a note must have from 1 to {_LONGEST_NOTE:,} characters"]
    if MARK in text or (not scanned and secrets_in([text])):
        return ["it holds a credential, or the mark that stands for one"]
    if injection_reasons([text])[0]:
        return ["it reads as a prompt injection"]
    return []


def unsupported_claims(text: str, originals: Sequence[str]) -> list[str]:
    """A made-up claim need hold no name or number, so its words are counted too."""
    whole = "\n\n".join(originals)
    if invented := anchors.lost(whole, text):
        return [f"it adds {anchors.listed(invented)}, which no original has"]
    known = content(whole)
    return [
        f'no original says "{one_line(sentence, 80)}"'
        for sentence in sentences.split(text)
        if len(content(sentence) & known) < _KNOWN_FRACTION * len(content(sentence))
    ]


def faults_of_merge(text: str, originals: Sequence[str], judge: Judge) -> list[str]:
    return note_faults(text) or merge_faults(text, originals, judge) or unsupported_claims(text, originals)


def replacement_obstacle(snapshot: Snapshot, kept: Memory, dropped: Memory) -> str:
    """Where a retired memory keeps its record, its labels are not lost with it."""
    bare = replace(dropped, type=None, tags=(), context=None, metadata={})
    return Replacement(snapshot).needs_review(kept, bare if snapshot.capabilities.retires_softly else dropped)


def merge_obstacle(snapshot: Snapshot, fullest: Memory, others: Sequence[Memory]) -> str:
    """What, beside their text, a merge of these memories would lose."""
    if any(memory.expires_at for memory in (fullest, *others)):
        return "one of them expires"
    return next(filter(None, (replacement_obstacle(snapshot, fullest, other) for other in others)), "")
