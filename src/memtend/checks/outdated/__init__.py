"""Finds work that is described as pending although it is done.

A description, an index line or a task list says "next", "pending" or "still open". The work gets
done, the news is written somewhere else, and the agent keeps reading the old line first. The finding
quotes both sides. The evidence may be:

- the body of the file that a description or index line stands for;
- another memory of the namespace, or a dated log;
- the git log: a merged pull request or branch, a commit that closes the issue, or a later commit
  whose subject is the task.

The two sides must name the same pull request, issue, ticket or branch, the same phase of one topic,
or the same thing in the same words: "Need to renew the domain" is answered by "Renewed the domain",
and not by "Discussed the domain". Evidence that is older than the pending statement does not count,
nor does "once it is merged". Dated logs and struck-out text are history, and are never outdated.

The review fix ticks a checkbox, or retires a memory that says nothing else. A description or a longer
note has to be reworded by you or your agent.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import PurePath

from msgspec.structs import replace

from memtend.checks.context import Context
from memtend.checks.evidence import absence, git_at, is_present
from memtend.checks.outdated.claims import (
    DEED_CUES,
    DONE_CUES,
    PENDING_CUES,
    Claim,
    WorkStatus,
    claims_of,
    is_open_task,
    is_status_heading,
    reports_deed,
)
from memtend.checks.outdated.git_evidence import Landed
from memtend.checks.outdated.subjects import PLANNER, Sought, is_asked_for, subject_of
from memtend.checks.registry import Check
from memtend.checks.shared.corpus import corpus_of
from memtend.checks.shared.fixes import retiring, rewriting
from memtend.model.finding import Finding, Unchecked
from memtend.model.fix import Fix, Target
from memtend.model.memory import Memory
from memtend.model.snapshot import Repository, Snapshot
from memtend.repository.git import Commit, GitError
from memtend.text import sentences
from memtend.text.display import one_line

_CAN_BE_OUTDATED = ("note", "instruction", "summary")
_EVIDENCE = (*_CAN_BE_OUTDATED, "log", "markup")
_MOST_COMPARED = 50
_QUOTE_WIDTH = 160
_SHORT_STATEMENT = 160
_ALL_PARTS = re.compile(
    r"\ball (?:\w+ )?(?:phases|steps|stages|milestones|tasks) (?:are |now )*(?:done|complete|shipped|merged)",
    re.IGNORECASE,
)
_ANY_WORK = subject_of("plan deploy").words
_SEVERAL_CLAUSES = re.compile(r";|, | but | and ")


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding | Unchecked]:
    for repository in {snapshot.repository for snapshot in snapshots}:
        yield from absence(repository)
    corpus = corpus_of(snapshots, context)
    cued = {id(memory) for _, memory in corpus.containing(PENDING_CUES, _CAN_BE_OUTDATED)}
    reporting = {id(memory) for _, memory in corpus.containing(DONE_CUES + DEED_CUES, _EVIDENCE)}
    unreadable: dict[str, str] = {}
    for snapshot in snapshots:
        live = [m for m in snapshot.memories if m.role in _EVIDENCE and m.is_live(context.now)]
        suspects = (m for m in live if id(m) in cued or (m.role == "note" and is_open_task(m)))
        pending = [claim for memory in suspects for claim in claims_of(memory) if not claim.done]
        if not pending:
            continue
        planners = tuple({f"{name} " for claim in pending for name in PLANNER.findall(claim.sentence)})
        witnesses = (
            m
            for m in live
            if (id(m) in reporting or m.text.startswith(planners) or reports_deed(m)) and _is_prose(m)
        )
        sought = Sought(claim.subject for claim in pending)
        witnesses = (m for m in witnesses if _topic(m) or sought.may_be_in(m.text))
        evidence = _Evidence([claim for m in witnesses for claim in claims_of(m) if claim.done], pending)
        landed = _landed(snapshot.repository, context, unreadable)
        reported: set[str] = set()
        for claim in pending:
            if claim.memory.ref not in reported and (
                proof := evidence.against(claim) or landed.against(claim)
            ):
                reported.add(claim.memory.ref)
                yield _finding(snapshot, claim, proof)
    yield from (Unchecked(root, reason) for root, reason in unreadable.items())


def _is_prose(memory: Memory) -> bool:
    return memory.role != "markup" or (memory.text.startswith("#") and "\n" not in memory.text.strip())


def _landed(repository: Repository | None, context: Context, unreadable: dict[str, str]) -> Landed:
    if repository and repository.root not in unreadable:
        root = repository.root
        try:
            return context.shared(
                f"landed in {root}",
                lambda: Landed(git_at(root, context).commits if is_present(repository) else []),
            )
        except GitError as error:
            unreadable[root] = str(error)
    return Landed([])


def _topic(memory: Memory) -> str:
    """The Markdown file or the entity that a memory is about. A lone record has none."""
    in_markdown = memory.file if memory.file and memory.file.lower().endswith(".md") else ""
    return memory.about or memory.scope or in_markdown


def _title(topic: str) -> frozenset[str]:
    return subject_of(re.sub(r"^(?:project|feedback|reference|user)_|_", " ", PurePath(topic).stem)).words


class _Evidence:
    """The done claims of one namespace."""

    def __init__(self, done: Sequence[Claim], pending: Sequence[Claim]) -> None:
        self._by_key: dict[str, list[Claim]] = {}
        self._closed: dict[str, Claim] = {}
        last_pending = {_topic(c.memory): c.memory.line or 0 for c in pending if c.memory.role != "summary"}
        for claim in done:
            for key in claim.subject.ids | claim.subject.words:
                self._by_key.setdefault(key, []).append(claim)
            topic = _topic(claim.memory)
            if topic and _is_about_whole(claim) and last_pending.get(topic, -1) < (claim.memory.line or 0):
                self._closed[topic] = claim
        self._closed_by_word = {
            word: claim for topic, claim in self._closed.items() for word in _title(topic)
        }

    def against(self, pending: Claim) -> Claim | None:
        subject = pending.subject
        postings = sorted(filter(None, (self._by_key.get(word) for word in sorted(subject.words))), key=len)
        candidates = [*(self._by_key.get(name, []) for name in sorted(subject.ids)), *postings[:1]]
        matching = (
            done for some in candidates for done in some[-_MOST_COMPARED:] if _is_same_work(pending, done)
        )
        for done in (*matching, *self._closures(pending)):
            if (
                done.memory is not pending.memory
                and done.progress >= pending.progress
                and not _is_older(done, pending)
            ):
                return done
        return None

    def _closures(self, pending: Claim) -> Iterator[Claim]:
        """Files that are closed as a whole, and that the pending claim stands for or names."""
        topic, subject = _topic(pending.memory), pending.subject
        closed = self._closed.get(topic)
        if closed and pending.memory.role == "summary":
            same_ids = not subject.ids or not closed.subject.ids or subject.ids & closed.subject.ids
            if (same_ids and _is_about_whole(pending)) or (
                subject.local_ids and _ALL_PARTS.search(closed.sentence)
            ):
                yield closed
        elif topic and len(subject.words) <= 2 and not subject.ids:
            for word in sorted(subject.telling & self._closed_by_word.keys()):
                other = self._closed_by_word[word]
                if (
                    _topic(other.memory) != topic
                    and _title(topic) & subject_of(other.memory.text[:1000]).telling
                ):
                    yield other


def _is_about_whole(claim: Claim) -> bool:
    memory, subject = claim.memory, claim.subject
    if claim.listed or claim.deed or subject.local_ids or memory.role in ("log", "markup"):
        return False
    in_a_part = any(subject_of(heading).words for heading in memory.heading[1:])
    unsaid = frozenset() if claim.done else _ANY_WORK  # a finished plan is no finished work
    all_parts = claim.done and _ALL_PARTS.search(claim.sentence)
    return bool(all_parts) or (not in_a_part and subject.words <= _title(_topic(memory)) | unsaid)


def _sections(memory: Memory) -> list[str]:
    return [heading for heading in memory.heading if not is_status_heading(heading)]


def _is_same_work(pending: Claim, done: Claim) -> bool:
    ours, theirs = pending.subject, done.subject
    if done.deed and not is_asked_for(done.deed, pending.sentence):
        return False
    topic = _topic(pending.memory)
    one_topic = topic == _topic(done.memory)
    describes = one_topic and pending.memory.role == "summary"
    nearby = describes or (bool(topic) and one_topic and _sections(pending.memory) == _sections(done.memory))
    if shared := ours.ids & theirs.ids:
        agree = bool(ours.telling & theirs.telling)
        if shared - ours.local_ids:
            return ours.is_same_stage(theirs) and (
                agree or not ours.telling or pending.progress == WorkStatus.MERGED or not theirs.words
            )
        coded = any(name.startswith("item ") for name in shared)
        unopposed = not ours.telling or not theirs.telling
        return ours.is_same_stage(theirs) and (
            (agree and (one_topic or coded or ours.is_worded_as(theirs))) or (unopposed and nearby)
        )
    if pending.memory.scope != done.memory.scope or not ours.is_worded_as(theirs, loosely=describes):
        return False
    if (
        pending.listed
        and done.listed
        and not (theirs.words <= ours.words and (nearby or len(ours.telling) > 2))
    ):
        return False
    if theirs.local_ids and not ours.ids and len(ours.telling) < 2:
        return False
    return len(ours.telling) >= 2 or describes or (nearby and len(ours.words) >= 2)


def _written(memory: Memory) -> datetime | None:
    return memory.observed_at or memory.created_at


def _is_older(done: Claim, pending: Claim) -> bool:
    """Work can come round again, so what was done before it was called pending proves nothing."""
    said, finished = _written(pending.memory), done.memory.stated_at
    same_file = bool(topic := _topic(pending.memory)) and topic == _topic(done.memory)
    if said and finished and not (same_file and pending.memory.role == "summary"):
        return finished < said
    return False


def _finding(snapshot: Snapshot, claim: Claim, proof: Claim | Commit) -> Finding:
    memory, fix = claim.memory, _fix(snapshot, claim)
    if isinstance(proof, Commit):
        where, quote, memories = str(proof), proof.message.partition("\n")[0], [memory]
    else:
        where, quote, memories = proof.memory.location, proof.sentence, [memory, proof.memory]
        fix = fix and replace(fix, keeps=(Target.of(proof.memory),))
    message = f'Says "{_quoted(claim.sentence, claim)}", but {where} says "{one_line(quote, _QUOTE_WIDTH)}".'
    return snapshot.finding("outdated", "warning", message, memories, fix)


def _quoted(sentence: str, claim: Claim) -> str:
    start = max(min(claim.end + 20, len(sentence)) - _QUOTE_WIDTH + 2, 0)
    return one_line(
        f"…{sentence[start:].partition(' ')[2]}" if start else sentence.lstrip("—– "), _QUOTE_WIDTH
    )


def _fix(snapshot: Snapshot, claim: Claim) -> Fix | None:
    memory = claim.memory
    if claim.listed and memory.text.startswith("[ ]"):
        return rewriting(memory, f"[x]{memory.text[3:]}", "Tick the task")
    says_more = len(memory.text) > _SHORT_STATEMENT or len(sentences.split(memory.text)) > 1
    if memory.role == "summary" or says_more or _SEVERAL_CLAUSES.search(memory.text):
        return None
    return retiring(snapshot, [memory], "done")


CHECK = Check(find=find, group="stale", severity="warning", order=50)
