"""Finds work that is described as pending although it is done.

A description, an index line or a task list says "next", "pending" or "still open". The work gets
done, the news is written somewhere else, and the agent keeps reading the old line first. The finding
quotes the line and the evidence, which may be:

- the body of the file that a description or index line stands for;
- another memory of the namespace, or a dated log, that reports the same work in the same words:
  "Need to renew the domain" is answered by "Renewed the domain", and not by "Renewed it last year";
- a file or a name that the line asks for, which the code has now and lacked when it was written;
- the git log: a merged pull request or branch, a closed issue, or a later commit whose subject is the task.

Where most of a list of tasks is done, the list is one finding, and weaker signs count too, such as a new
file that is named after a task. "Phase 2" and "PR2" name the same work only within one file. Dated logs
and struck-out text are history, and are never outdated.

What a committed file calls the current focus, goals or sprint is reported too, once 20 commits and two weeks
of work on the code have passed without an edit to that file.

The review fix ticks a checkbox, or retires a memory that says nothing but what another one reports done.
Anything else has to be reworded by you or your agent.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from memtend.checks.context import Context
from memtend.checks.outdated.claims import OPEN_MARKS, WANTED, Claim, claims_of
from memtend.checks.outdated.code import DoneInCode, Proof
from memtend.checks.outdated.focus import old_focus
from memtend.checks.outdated.notes import DoneNotes
from memtend.checks.outdated.status import PENDING_CUES, status_under
from memtend.checks.registry import Check
from memtend.checks.shared.corpus import corpus_of
from memtend.checks.shared.fixes import retiring
from memtend.checks.shared.repository_access import absence, codebase_at, is_present
from memtend.model.finding import Finding, Unchecked
from memtend.model.fix import Fix, Rewrite, Target
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.repository.git import GitError
from memtend.text.display import counted, one_line
from memtend.text.prefilter import cues_of

_CAN_BE_OUTDATED = ("note", "instruction", "summary")
_QUOTE_WIDTH = 160
_SHORTEST_LIST = 3
_SAYS_MORE = re.compile(r"[;(\n]|[,.] | but | and | [-—–] ")


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterator[Finding | Unchecked]:
    for repository in {snapshot.repository for snapshot in snapshots}:
        yield from absence(repository)
    cues = (*PENDING_CUES, *OPEN_MARKS, *cues_of(WANTED))
    suspects = {id(memory) for _, memory in corpus_of(snapshots, context).containing(cues, _CAN_BE_OUTDATED)}
    for snapshot in snapshots:
        live = [m for m in snapshot.memories if m.is_live(context.now) and _is_prose(m)]
        listed = (m for m in live if id(m) in suspects or (m.role == "note" and status_under(m.heading)))
        pending = [claim for m in listed for claim in claims_of(m) if claim.state == "pending"]
        proofs, old = dict[int, Proof](), list[Finding]()
        try:
            proofs = _in_code(snapshot, pending, context)
            old = list(old_focus(snapshot, live, context))
        except GitError as error:
            yield Unchecked(snapshot.repository.root if snapshot.repository else "", str(error))
        notes = DoneNotes(live if pending else (), pending)
        answers = {at: done for at, claim in enumerate(pending) if (done := notes.answering(claim))}
        found = list(_findings(snapshot, pending, {**proofs, **answers}))
        shown = {finding.memories[0].ref for finding in found}
        yield from found
        yield from (finding for finding in old if shown.isdisjoint(m.ref for m in finding.memories))


def _is_prose(memory: Memory) -> bool:
    is_heading = memory.text.startswith("#") and "\n" not in memory.text.strip()
    return memory.role != "file" and (memory.role != "markup" or is_heading)


def _in_code(snapshot: Snapshot, pending: Sequence[Claim], context: Context) -> dict[int, Proof]:
    if not pending or not (repository := snapshot.repository) or not is_present(repository):
        return {}
    codebase = codebase_at(repository.root, context)
    codebase.history.note_seen([claim.memory for claim in pending], context.now)
    bodies: defaultdict[str, str] = defaultdict(str)
    for memory in snapshot.memories if snapshot.layout else ():
        bodies[memory.file or ""] += f"{memory.text}\n" * (memory.role == "note")
    return context.shared(f"done in {repository.root}", lambda: DoneInCode(codebase)).proofs(pending, bodies)


def _findings(
    snapshot: Snapshot, pending: Sequence[Claim], evidence: dict[int, Proof | Claim]
) -> Iterator[Finding]:
    best: dict[str, tuple[Claim, Proof | Claim]] = {}  # by ref
    for at in sorted(evidence, key=lambda at: (not _is_sure(evidence[at]), at)):
        best.setdefault(pending[at].memory.ref, (pending[at], evidence[at]))
    lists = defaultdict(list)
    for memory in {claim.memory.ref: claim.memory for claim in pending if claim.is_task}.values():
        lists[memory.file, memory.heading].append(memory.ref)
    for (_, heading), refs in lists.items():
        done = [best[ref] for ref in refs if ref in best]
        if heading and len(done) >= max(_SHORTEST_LIST, len(refs) / 2):
            claim, proof = max(done, key=lambda pair: _is_sure(pair[1]))
            if isinstance(proof, Claim):  # a finding quotes only its own memories
                proof = Proof(f"{proof.memory.location} reports it done")
            message = f'{len(done)} of the {len(refs)} tasks under "{one_line(heading[-1], 60)}" look done.'
            memories = [best.pop(claim.memory.ref)[0].memory for claim, _ in done]
            fix = _ticking([claim for claim, proof in done if _is_sure(proof)])
            message += f" One says {_quote(claim, proof)}"
            yield snapshot.finding("outdated", "warning", message, memories, fix)
    for claim, proof in best.values():
        if _is_sure(proof):
            yield _finding(snapshot, claim, proof)


def _is_sure(proof: Proof | Claim) -> bool:
    return isinstance(proof, Claim) or proof.is_sure


def _finding(snapshot: Snapshot, claim: Claim, proof: Proof | Claim) -> Finding:
    memory, memories, fix = claim.memory, [claim.memory], _ticking([claim])
    if isinstance(proof, Claim):
        memories.append(proof.memory)
        is_bare = len(memory.text) <= _QUOTE_WIDTH and not _SAYS_MORE.search(memory.text)
        if is_bare and not fix and memory.role != "summary":
            fix = retiring(snapshot, [memory], "done")
        fix = fix and replace(fix, keeps=(Target.of(proof.memory),))
    return snapshot.finding("outdated", "warning", f"Says {_quote(claim, proof)}", memories, fix)


def _quote(claim: Claim, proof: Proof | Claim) -> str:
    start = min(claim.sentence.find(claim.words) - _QUOTE_WIDTH // 3, len(claim.sentence) - _QUOTE_WIDTH)
    said = f"…{claim.sentence[start:].partition(' ')[2]}" if start > 0 else claim.sentence
    if isinstance(proof, Claim):
        proof = Proof(f'{proof.memory.location} says "{one_line(proof.sentence, _QUOTE_WIDTH)}"')
    return f'"{one_line(said.lstrip("—– "), _QUOTE_WIDTH)}", but {proof.reason}.'


def _ticking(claims: Sequence[Claim]) -> Fix | None:
    """Only a lone box is ticked, since a task's parts may not all be done."""
    boxed = [c.memory for c in claims if c.is_task and c.memory.text.rfind("[ ]") == 0]
    changes = tuple(Rewrite(Target.of(memory), f"[x]{memory.text[3:]}") for memory in boxed)
    summary = f"Tick {counted(len(boxed), 'task')}" if boxed[1:] else "Tick the task"
    return Fix("review", summary, changes) if boxed else None


CHECK = Check(find=find, group="stale", severity="warning", order=50)
