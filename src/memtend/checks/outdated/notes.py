"""Other memories as evidence that pending work is done."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from memtend.checks.outdated.claims import ALL_PARTS, Claim, Stage, claims_of
from memtend.checks.outdated.status import status_under
from memtend.checks.outdated.subjects import Subject, roots_in
from memtend.model.memory import Memory
from memtend.text.prefilter import Prefilter

_MOST_COMPARED = 50
_ANY_WORK = roots_in("plan deploy")


def topic_of(memory: Memory) -> str:
    """The Markdown file or the entity that a memory is about. A lone record has none."""
    in_markdown = memory.file if memory.file and memory.file.lower().endswith(".md") else ""
    return memory.about or memory.scope or in_markdown


def is_about_topic(claim: Claim) -> bool:
    """Whether it speaks of all that its file is about, as "Status: done" does."""
    memory, subject = claim.memory, claim.subject
    is_a_part = claim.is_task or claim.only_names or subject.parts or (claim.state == "done" and subject.verb)
    if is_a_part or memory.role in ("log", "markup"):
        return False
    title = roots_in(re.sub(r"^(?:project|feedback|reference|user)_", "", PurePath(topic_of(memory)).stem))
    # A finished plan is no finished work.
    own = (subject.words - _ANY_WORK if claim.state == "pending" else subject.core) - title
    in_a_part = any(map(roots_in, memory.heading[1:]))
    return bool(topic_of(memory)) and not own and (not in_a_part or _is_all(claim))


class DoneNotes:
    """The done claims of one namespace that may answer these pending ones."""

    def __init__(self, memories: Sequence[Memory], pending: Sequence[Claim]) -> None:
        cues = {cue for claim in pending for cue in _keys(claim.subject)}
        described = {claim.memory.about for claim in pending}
        cued = Prefilter([memory.text for memory in memories]).containing(cues) if cues else set()
        read = (m for at, m in enumerate(memories) if at in cued or topic_of(m) in described)
        self._by_key: defaultdict[str, list[Claim]] = defaultdict(list)
        self._closed: dict[str, Claim] = {}  # by topic
        in_bodies = (c.memory for c in pending if c.memory.role != "summary" and not c.only_names)
        last_pending = {topic_of(memory): memory.line or 0 for memory in in_bodies}
        for claim in (claim for memory in read for claim in claims_of(memory) if claim.state == "done"):
            topic, subject = topic_of(claim.memory), claim.subject
            for key in {*_keys(subject), *subject.words}:
                self._by_key[key].append(claim)
            is_last = last_pending.get(topic, -1) < (claim.memory.line or 0)
            if is_about_topic(claim) and (is_last or _is_all(claim)):
                self._closed[topic] = claim

    def answering(self, pending: Claim) -> Claim | None:
        others = (done for done in self._on_same_work(pending) if done.memory is not pending.memory)
        return next((d for d in others if d.stage >= pending.stage and not _is_older(d, pending)), None)

    def _on_same_work(self, pending: Claim) -> Iterator[Claim]:
        subject = pending.subject
        for key in _keys(subject):
            yield from (done for done in self._by_key[key][-_MOST_COMPARED:] if _is_same_work(pending, done))
        if closed := self._closed.get(pending.memory.about or ""):
            same_ids = not subject.ids or not closed.subject.ids or subject.ids & closed.subject.ids
            if (same_ids and is_about_topic(pending)) or (subject.parts and _is_all(closed)):
                yield closed


def _is_all(claim: Claim) -> bool:
    return bool(ALL_PARTS.search(claim.words))


def _keys(subject: Subject) -> list[str]:
    """Text of which a report on this work holds some. Long words are the rarer."""
    longest = sorted(subject.words, key=lambda word: (-len(word), word))[:3]
    units = sorted(part.split()[0] for part in subject.parts)
    return [*(name.lstrip("#") for name in sorted(subject.ids)), *units, *longest]


def _is_same_work(pending: Claim, done: Claim) -> bool:
    ours, theirs, topic = pending.subject, done.subject, topic_of(pending.memory)
    if not ours.may_be(theirs) or (pending.is_task and ours.verb and ours.verb == theirs.verb):
        return False
    agree = bool(ours.telling & theirs.telling)
    unopposed = not (theirs.verb or (ours.telling and theirs.telling))
    if ours.ids & theirs.ids:
        return agree or unopposed or (pending.stage == Stage.MERGED and not theirs.verb)
    one_topic = topic == topic_of(done.memory)
    describes = one_topic and pending.memory.role == "summary"
    nearby = describes or (bool(topic) and one_topic and _sections(pending) == _sections(done))
    parts = ours.parts & theirs.parts
    is_coded = any(" " not in part for part in parts)  # "C1" is rarer than "phase 1"
    if parts and ((agree and (one_topic or is_coded)) or (unopposed and nearby)):
        return True
    if not ours.words or pending.memory.scope != done.memory.scope:
        return False
    if describes and not theirs.verb:  # the file is all on one topic, so it may say much more
        return bool(ours.telling & theirs.core) and len(ours.words - theirs.words) <= len(ours.words) // 3
    fewest = 3 if pending.is_task and done.is_task else 2  # many sections have "Write tests"
    is_telling = len(ours.telling) >= fewest or (nearby and len(ours.words) >= 2)
    return is_telling and theirs.core <= ours.words <= theirs.words


def _sections(claim: Claim) -> list[str]:
    return [heading for heading in claim.memory.heading if not status_under((heading,))]


def _is_older(done: Claim, pending: Claim) -> bool:
    """Work can come round again, so what was done before it was called pending proves nothing."""
    said, finished = pending.memory.observed_at or pending.memory.created_at, done.memory.stated_at
    return bool(said and finished and finished < said) and pending.memory.about != topic_of(done.memory)
