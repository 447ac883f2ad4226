"""What a memory claims about pieces of work: that one is pending, or that one is done."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from memtend.checks.outdated.status import WorkState, is_supposed, status_of, status_under
from memtend.checks.outdated.subjects import Subject, subject_of
from memtend.checks.shared.corpus import asserted
from memtend.model.memory import Memory
from memtend.text import sentences

OPEN_MARKS = ("[ ]", "⬜", "⏳", "☐")
_DONE_MARKS = ("[x]", "[X]", "✅", "✓", "✔")
_LINK = re.compile(r"^\W*\[[^\]]{0,200}\]\([^)]{0,300}\)|\]\([^)]{0,300}\)|\[\[[^\]]{0,200}\]\]|https?://\S+")
_BULLET_OR_STAMP = re.compile(
    r"^(?:[-+#>•]+|\d{1,3}[.)]|[\[(]?\d[\d :/.TZ-]{3,24}(?:[AaPp][Mm])?[\])]?)[\s:—–-]+"
)
_QUOTED = re.compile(r'"[^"\n]{1,200}"|“[^”\n]{1,200}”|`[^`]{1,300}`')
_CLAUSE_BREAK = re.compile(r"([;|()—–，；：]|[,:](?=\s|$)| - | but | → )(?<!\d–)")
_DETAILS = re.compile(r"^\[.\] ?|\([^()]{0,200}\)| [-—–] .*")
_WAITING = re.compile(r"(?i)\b(?:blocked (?:on|by)|awaiting|waiting (?:on|for))\b")
_TAKEN_BACK = re.compile(r"(?i)\b(?:re-?opened|reverted|rolled back|regressed|(?:open|pending) again)\b")
# "Add `retry_limit`" may be a plan or a recipe. Only the code can tell.
WANTED = re.compile(
    r"^(?:Add|Create|Implement|Introduce|Extract) [^`]{0,40}`|` ?\(new\b|(?:\b[Nn]ot?|n't) .{0,80} yet\b"
)
ALL_PARTS = re.compile(r"(?i)\ball (?:\w+ )?(?:phase|step|stage|milestone|task|iteration)s\b")
_LONGEST_SENTENCE = 1000


class Stage(IntEnum):
    """A later stage answers a wait for an earlier one, and not the reverse."""

    COMMITTED = -1
    DONE = 0
    MERGED = 1
    RELEASED = 2


_STAGES = {
    Stage.RELEASED: r"released|deployed|shipped|live|(?:needs|awaiting|awaits|pending) (?:deploy|release)\w*",
    Stage.MERGED: r"(?<!security )(?<!legal )(?<!design )review|(?:un)?merged?|landed|closed|approval"
    r"|[pm]r\b.*\b(?:open|pending)|open pr",
    Stage.COMMITTED: r"(?:un)?(?:committed|pushed)",
}


class Claim(NamedTuple):
    memory: Memory
    sentence: str
    state: WorkState
    subject: Subject  # empty if it is the topic of the whole file
    stage: Stage  # what it waits for, or reports
    words: str  # those of the sentence that speak of this work
    is_task: bool = False  # an item of a list, as a whole
    only_names: bool = False  # it is pending only if the code lacked what it names


def claims_of(memory: Memory) -> list[Claim]:
    claims: list[Claim] = []
    is_item = memory.role not in ("markup", "summary") and not memory.text.startswith("~~")
    listed = status_under(memory.heading) if is_item else None
    for part in sentences.split(_LINK.sub(" ", asserted(memory.text))):
        sentence = _BULLET_OR_STAMP.sub("", " ".join(part.replace("*", "").split()))
        if 0 < len(sentence) <= _LONGEST_SENTENCE:
            own = list(_in_clauses(memory, sentence))
            is_open = sentence.startswith(OPEN_MARKS)
            state = "pending" if is_open else "done" if sentence.startswith(_DONE_MARKS) else listed
            # In a list of tasks, "Improved search" is one of them.
            if state and all(
                claim.state == state or (claim.state == "done" and claim.subject.verb) for claim in own
            ):
                task = subject_of(_DETAILS.sub("", sentence))
                task = task._replace(verb="") if state == "done" else task
                stage = _stage(sentence) if own else Stage(state == "done")
                own = [
                    Claim(memory, sentence, state, task, stage, sentence, True),
                    *(c for c in own if c.state == state),
                ]
            claims += own
            if not own and memory.role != "markup" and WANTED.search(sentence) and not is_supposed(sentence):
                claims.append(
                    Claim(memory, sentence, "pending", Subject(), Stage.DONE, sentence, only_names=True)
                )
        listed = None
    return [] if claims and _TAKEN_BACK.search(memory.text) else claims


def _stage(clause: str) -> Stage:
    found = (stage for stage, words in _STAGES.items() if re.search(rf"(?i)\b(?:{words})\b", clause))
    return next(found, Stage.DONE)


def _in_clauses(memory: Memory, sentence: str) -> Iterator[Claim]:
    unquoted = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), sentence)
    cuts = list(_CLAUSE_BREAK.finditer(unquoted))
    spans = list(map(slice, [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), None]))
    clauses, breaks = [sentence[span].strip(". ") for span in spans], [*(cut[0] for cut in cuts), ""]
    states = [status_of(unquoted[span].strip(". ")) for span in spans]
    for index, (clause, state) in enumerate(zip(clauses, states, strict=True)):
        is_qualified = state == "done" and breaks[index] == " but " and not states[index + 1]
        if state and not is_qualified and not is_supposed(clauses[0].partition(" ")[0]):
            stage = _stage(clause)
            heading = subject_of(memory.heading[-1] if memory.heading else memory.scope)
            for subject, words in _subjects(clauses, breaks, states, index):
                yield Claim(memory, sentence, state, subject or subject.numbered_as(heading), stage, words)


def _subjects(
    clauses: Sequence[str], breaks: Sequence[str], states: Sequence[WorkState | None], index: int
) -> Iterator[tuple[Subject, str]]:
    """A clause that only states a status, such as "Next:" or "(merged)", is about its neighbours."""

    def beside(indexes: range) -> Iterator[tuple[Subject, str]]:
        for other in indexes:
            if states[other]:
                return
            if subject := subject_of(clauses[other]):
                yield subject._replace(verb=""), clauses[other]

    is_done = states[index] == "done"
    clause, *awaited = _WAITING.split(clauses[index], maxsplit=1)
    if awaited and (blocker := subject_of(awaited[0], anywhere=True)):
        yield blocker, awaited[0]  # "X is blocked on #12" is wrong once #12 is done
    own = subject_of(clause, anywhere=is_done and _stage(clause) >= Stage.MERGED)
    earlier = list(beside(range(index - 1, max(index - 3, -1), -1)))
    if own:
        is_labelled = (
            earlier and not (own.ids or own.parts) and (not earlier[0][0].words or breaks[index - 1] == ":")
        )
        yield own.numbered_as(earlier[0][0]) if is_labelled else own, clause
    elif (is_done and own.verb) or (index and breaks[index - 1] == breaks[index] == ","):
        return  # "written" reports little by itself, and "…, next steps, …" is an item of a list
    elif earlier and breaks[index] != ":":
        numbered = [pair for pair in earlier if pair[0].ids or pair[0].parts]
        yield (numbered or earlier)[0]
        # "Design agreed, implementation not started" is about the whole topic too.
        if not numbered and (not is_done or ALL_PARTS.search(clause)):
            yield own, clause
    else:
        later = list(beside(range(index + 1, len(clauses)))) if breaks[index] in ":—(" else []
        is_list = breaks[index] == ":" and all(mark in (",", "") for mark in breaks[index + 1 :])
        whole = ", ".join(words for _, words in later)
        yield from ([(subject, whole) for subject, _ in later] if is_list else later[:1]) or [(own, clause)]
