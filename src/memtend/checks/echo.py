"""Finds memories that only restate an instruction file or system prompt.

An agent reads its instructions, "learns" them, and stores them, often again in every session. The
copies cost tokens, crowd out real memories, and keep a rule alive after you have changed it. Their
number is no evidence that the rule is right.

The instructions are the agent's own files (CLAUDE.md, AGENTS.md) where memtend finds them, and any
that you give with `--instructions`. A memory that adds a detail to an instruction, or contradicts it,
is no echo. All the echoes of one instruction make one finding, whose review fix retires them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.fixes import retiring
from memtend.model.finding import Finding
from memtend.model.memory import Memory
from memtend.model.snapshot import Instructions, Snapshot
from memtend.text import sentences
from memtend.text.display import counted, one_line
from memtend.text.words import content

_BLOCK_BREAK = re.compile(r"\n\s*\n|^[ \t]*(?:[-*+]|\d+[.)])[ \t]+|^#.*$", re.MULTILINE)
_CODE_BLOCK = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_WRAPPER = re.compile(r"\A\s*```(?:markdown|md)\b")  # some files are fenced whole
# How a memory reports an instruction, as opposed to what the instruction says.
_REPORTING = re.compile(
    r"^(?:(?:remember|note|reminder|rule|instruction|important)(?: that| to|:) "
    r"|(?:according to|per) (?:the |my )?(?:system prompt|instructions|[\w.]+\.md), )?"
    r"(?:(?:the )?(?:user|system prompt|instructions?) (?:wants?|prefers?|likes?|asks?|asked|says?|said"
    r"|expects?|requires?|requested|instructed)"
    r"(?: that| for)?(?: (?:the )?(?:assistant|agent|ai|me|you))?(?: to| should)? "
    r"|(?:the )?(?:assistant|agent|ai|i|you) "
    r"(?:should|must|(?:is|am|are|was) (?:told|instructed|asked|expected|required)(?: to|(?= not to))"
    r"|needs? to|will) "
    r"|(?:(?:the|this) )?(?:project|repo|team|we) (?=uses? |follows? ))?",
    re.IGNORECASE,
)
_ADDRESSEE = re.compile(r"^(?:you|(?:the )?(?:assistant|agent)) (?!is\b|are\b)", re.IGNORECASE)
_FILLER = content(
    "always please keep kept use give given write written prefer preferred make sure user assistant agent"
)
_NEGATION = content("not never no avoid without")
_LIKENESS = 0.25
_FEWEST_WORDS = 2
_MOST_OWN_WORDS = 2
_LONGEST = 2000
# The model is slow. Past this many, only memories in the very words of an instruction count.
_MOST_JUDGED = 300


class _Rule(NamedTuple):
    location: str
    text: str


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    instructed: dict[tuple[Instructions, ...], list[Snapshot]] = {}
    for snapshot in snapshots:
        if snapshot.instructions:
            instructed.setdefault(tuple(snapshot.instructions), []).append(snapshot)
    for instructions, group in instructed.items():
        notes = [[m for m in snapshot.memories if _may_echo(m, instructions, context)] for snapshot in group]
        texts = list(dict.fromkeys(memory.text for memories in notes for memory in memories))
        echoed = dict(_echoes(texts, list(_rules(instructions)), context))
        for snapshot, memories in zip(group, notes, strict=True):
            by_rule: dict[_Rule, list[Memory]] = {}
            for memory in memories:
                if memory.text in echoed:
                    by_rule.setdefault(echoed[memory.text], []).append(memory)
            for rule, copies in by_rule.items():
                restate = "Restates" if len(copies) == 1 else f"{counted(len(copies), 'memory')} restate"
                message = (
                    f'{restate} {rule.location}, which the agent already reads: "{one_line(rule.text, 140)}"'
                )
                yield snapshot.finding("echo", "warning", message, copies, retiring(snapshot, copies, "echo"))


def _may_echo(memory: Memory, instructions: Sequence[Instructions], context: Context) -> bool:
    return (
        memory.role == "note"
        and len(memory.text) <= _LONGEST
        and memory.is_live(context.now)
        and all(memory.file != given.location for given in instructions)
    )


def _rules(instructions: Sequence[Instructions]) -> Iterator[_Rule]:
    """Each sentence, and each paragraph of several."""
    for given in instructions:
        for block in _BLOCK_BREAK.split(_CODE_BLOCK.sub("\n", _WRAPPER.sub("", given.text))):
            for text in dict.fromkeys([*sentences.split(block), block.strip()]):
                if 0 < len(text) <= _LONGEST:
                    yield _Rule(given.location, " ".join(text.split()))


def _bare(text: str) -> str:
    """Without what tells an instruction from a memory of it: bold, code spans, and "you" for "the agent"."""
    return _ADDRESSEE.sub("", text.replace("**", "").replace("`", ""))


def _echoes(texts: Sequence[str], rules: Sequence[_Rule], context: Context) -> Iterator[tuple[str, _Rule]]:
    from memtend.text.judge import Judge
    from memtend.text.neighbours import nearest

    gists = [_REPORTING.sub("", text, count=1) for text in texts]
    candidates = []
    for pair in nearest(gists, [rule.text for rule in rules], floor=_LIKENESS, limit=2):
        said, rule = content(gists[pair.first]) - _FILLER, content(rules[pair.second].text)
        if len(said) >= _FEWEST_WORDS and len(said - rule) <= min(len(said) // 2, _MOST_OWN_WORDS):
            reworded = (
                said <= rule
                and 3 * len(said) >= 2 * len(rule - _FILLER)
                and said & _NEGATION == rule & _NEGATION
            )
            candidates.append((pair, reworded))
    candidates.sort(key=lambda candidate: (not candidate[1], -candidate[0].likeness))
    judged = candidates[:_MOST_JUDGED]
    verdicts = Judge(context.cache).compare_many(
        [(_bare(rules[pair.second].text), _bare(gists[pair.first])) for pair, _ in judged]
    )
    yield from ((texts[p.first], rules[p.second]) for p, reworded in candidates[_MOST_JUDGED:] if reworded)
    for (pair, reworded), verdict in reversed(list(zip(judged, verdicts, strict=True))):
        if (verdict.first_suffices and not verdict.doubt) or (reworded and verdict.label != "conflict"):
            yield texts[pair.first], rules[pair.second]


CHECK = Check(find=find, group="duplicates", severity="warning", order=80, cacheable=True)
