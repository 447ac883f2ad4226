"""Whether two memories speak of one thing, given the headings that they stand under."""

import re
from math import inf

from memtend.model.memory import Memory
from memtend.text.word_lists import word_lists
from memtend.text.words import content, words

_LABELLED = re.compile(r"\W{0,4}[^:：\n]{1,30}[:：]")
_FEWEST_AFTER_LABEL = 9
_UNDER_TWO_HEADINGS = 0.45
_ON_TWO_SUBJECTS = 0.75  # there, only a plain repetition is reported
_KINDS = content(" ".join(word_lists(__file__)["kinds"]))


def together(one: Memory, other: Memory) -> bool:
    """Whether they stand under one heading. A log may repeat a heading for each of its entries."""
    same_path = one.file == other.file and one.heading == other.heading
    return same_path and (one.section == other.section or not one.heading)


def comparable(one: Memory, other: Memory) -> bool:
    """False for "Status: done" under two headings: such a line means nothing without its heading."""
    return same_subject(one, other) or (_stands_alone(one, 5) and _stands_alone(other, 5))


def same_subject(one: Memory, other: Memory) -> bool:
    """Whether nothing in their headings suggests that they are about different things."""
    if one.fragment or other.fragment:
        return False
    if together(one, other) or not (one.heading or other.heading):
        return True
    whole = _stands_alone(one, 3) and _stands_alone(other, 3)
    return whole and not (_subject(one, other) and _subject(other, one))


def _named(memory: Memory) -> set[str]:
    """What a memory's headings may say that it is about."""
    return {stem for stem in content(" ".join(memory.heading)) if not stem[0].isdigit()} - _KINDS


def _subject(memory: Memory, other: Memory) -> set[str]:
    """What a memory's headings name that the other memory does not."""
    return _named(memory) - content(" ".join((*other.heading, other.text)))


def _stands_alone(memory: Memory, fewest_words: int) -> bool:
    fewest = _FEWEST_AFTER_LABEL if _LABELLED.match(memory.text) else fewest_words
    return not memory.fragment and len(words(memory.text)) >= fewest


def least_likeness(one: Memory, other: Memory) -> float:
    """How alike two memories must look for a verdict on them to lead to a finding."""
    if same_subject(one, other):
        is_apart = one.heading and other.heading and not together(one, other)
        return _UNDER_TWO_HEADINGS if is_apart and _named(one) | _named(other) else 0
    return _ON_TWO_SUBJECTS if comparable(one, other) else inf
