"""Whether two memories speak of one thing, given the headings that they stand under."""

import re

from memtend.model.memory import Memory
from memtend.text.words import content, words

_LABELLED = re.compile(r"\W{0,4}[^:：\n]{1,30}[:：]")
_POINTER = re.compile(r"(?i)\W{0,4}(?:see|related)\b[^\[\n]{0,12}\[")
_FEWEST_AFTER_LABEL = 9
# Headings that sort notes by kind or by date. Any other may name what the notes under it are about.
_KINDS = content(
    """memory memories notes facts general misc miscellaneous other preferences decisions conventions
    rules gotchas lessons learned learnings context project user important key tips reminders updates
    new recent old older earlier later log session feedback workflow knowledge long term setup
    january february march april may june july august september october november december"""
)


def together(one: Memory, other: Memory) -> bool:
    """Whether they stand under one heading. A log may repeat a heading for each of its entries."""
    same_path = one.file == other.file and one.heading == other.heading
    return same_path and (one.section == other.section or not one.heading)


def comparable(one: Memory, other: Memory) -> bool:
    """False for "Status: done" under two headings: such a line means nothing without its heading."""
    return same_subject(one, other) or (_stands_alone(one.text, 5) and _stands_alone(other.text, 5))


def same_subject(one: Memory, other: Memory) -> bool:
    """Whether nothing in their headings suggests that they are about different things."""
    if together(one, other):
        return True
    if not (one.heading or other.heading):
        return not _POINTER.match(one.text) and not _POINTER.match(other.text)
    whole = _stands_alone(one.text, 3) and _stands_alone(other.text, 3)
    return whole and not (_subject(one, other) and _subject(other, one))


def _subject(memory: Memory, other: Memory) -> set[str]:
    """What a memory's headings name that the other memory does not."""
    named = {stem for stem in content(" ".join(memory.heading)) if not stem[0].isdigit()}
    return named - _KINDS - content(" ".join((*other.heading, other.text)))


def _stands_alone(text: str, fewest_words: int) -> bool:
    if _POINTER.match(text):
        return False
    return len(words(text)) >= (_FEWEST_AFTER_LABEL if _LABELLED.match(text) else fewest_words)
