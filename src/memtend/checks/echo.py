"""Finds memories that only restate an instruction file or system prompt.

An agent reads its instructions, "learns" them, and stores them, often again in every session. The
copies cost tokens, crowd out real memories, and keep a rule alive after you have changed it. Their
number is no evidence that the rule is right.

The instructions are the agent's own files (CLAUDE.md, AGENTS.md) where memtend finds them, and any
that you give with `--instructions`. A memory is no echo if it adds a detail to an instruction, contradicts
it, or leaves out any of it, such as its condition or the heading that limits it. All the echoes of one
instruction make one finding, whose review fix retires them. A single echo is only a hint.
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
from memtend.text.display import one_line
from memtend.text.word_lists import word_lists
from memtend.text.words import content, words

_BLOCK_BREAK = re.compile(r"\n\s*\n|^[ \t]*(?:[-*+]|\d+[.)])[ \t]+|^(?=#+ )", re.MULTILINE)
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
_MODAL = re.compile(r"(?i)\b(?:must|should|may|can)\b")
_FILLER, _GENERAL, _LIMITING = (
    content(" ".join(word_lists(__file__)[name])) for name in ("filler", "general_headings", "limiting")
)
_LIKENESS = 0.25
_FEWEST_WORDS = 2
_MOST_OWN_WORDS = 2
_LONGEST = 2000
# The model is slow. Past this many, only memories in the very words of an instruction count.
_MOST_JUDGED = 300


class _Rule(NamedTuple):
    location: str
    text: str
    heading: str


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    instructed: dict[tuple[Instructions, ...], list[Snapshot]] = {}
    for snapshot in snapshots:
        if snapshot.instructions:
            instructed.setdefault(tuple(snapshot.instructions), []).append(snapshot)
    for instructions, group in instructed.items():
        notes = [[m for m in snapshot.memories if _may_echo(m, instructions, context)] for snapshot in group]
        said = list(dict.fromkeys((m.text, m.heading) for memories in notes for m in memories))
        echoed = {said[at]: rule for at, rule in _echoes(said, list(_rules(instructions)), context)}
        for snapshot, memories in zip(group, notes, strict=True):
            by_rule: dict[_Rule, list[Memory]] = {}
            for memory in memories:
                if rule := echoed.get((memory.text, memory.heading)):
                    by_rule.setdefault(rule, []).append(memory)
            for rule, copies in by_rule.items():
                restate = f"{len(copies):,} memories restate" if copies[1:] else "Restates"
                quote = one_line(rule.text, 140)
                message = f'{restate} {rule.location}, which the agent already reads: "{quote}"'
                fix = retiring(snapshot, copies, "echo")
                yield snapshot.finding("echo", "warning" if copies[1:] else "info", message, copies, fix)


def _may_echo(memory: Memory, instructions: Sequence[Instructions], context: Context) -> bool:
    return (
        memory.role == "note"
        and not memory.fragment
        and len(memory.text) <= _LONGEST
        and memory.is_live(context.now)
        and all(memory.file != given.location for given in instructions)
    )


def _rules(instructions: Sequence[Instructions]) -> Iterator[_Rule]:
    """Each sentence, and each paragraph of several."""
    for given in instructions:
        heading = ""
        for block in _BLOCK_BREAK.split(_CODE_BLOCK.sub("\n", _WRAPPER.sub("", given.text))):
            if block.startswith("#"):
                heading, _, block = block.partition("\n")
            for text in dict.fromkeys([*sentences.split(block), block.strip()]):
                if 0 < len(text) <= _LONGEST:
                    yield _Rule(given.location, " ".join(text.split()), heading)


def _bare(text: str) -> str:
    """Without what tells an instruction from a memory of it: bold, code spans, and "you" for "the agent"."""
    return _ADDRESSEE.sub("", text.replace("**", "").replace("`", ""))


def _echoes(
    said: Sequence[tuple[str, tuple[str, ...]]], rules: Sequence[_Rule], context: Context
) -> Iterator[tuple[int, _Rule]]:
    """`said` has each memory's text and headings."""
    from memtend.text.neighbours import nearest

    gists = [_REPORTING.sub("", text, count=1) for text, _ in said]
    unsure = []
    for at, index, _ in nearest(gists, [rule.text for rule in rules], floor=_LIKENESS, limit=2):
        rule = rules[index]
        ours, theirs = _words(gists[at]), _words(rule.text)
        added, dropped = set(ours) - set(theirs), set(theirs) - set(ours)
        modals = [set(_MODAL.findall(text.lower())) for text in (gists[at], _REPORTING.sub("", rule.text))]
        limits = content(rule.heading.lstrip("#")) - _GENERAL - content(" ".join((gists[at], *said[at][1])))
        is_limited = limits & _LIMITING or (limits and rule.heading.startswith("##"))
        if len(ours) < _FEWEST_WORDS or is_limited or (all(modals) and modals[0] != modals[1]):
            continue
        if ours == theirs:
            yield at, rule
        elif len(dropped) <= len(added) <= min(len(ours) // 2, _MOST_OWN_WORDS):  # a word may replace another
            unsure.append((at, rule, not added))
    if judged := unsure[:_MOST_JUDGED]:
        from memtend.text.judge import Judge

        verdicts = Judge(context.cache).compare_many(
            [(_bare(r.text), _bare(gists[at])) for at, r, _ in judged]
        )
        for (at, rule, is_reordered), verdict in zip(judged, verdicts, strict=True):
            if (verdict.first_suffices and not verdict.doubt) or (
                is_reordered and verdict.label != "conflict"
            ):
                yield at, rule


def _words(text: str) -> list[str]:
    """The stems that carry its meaning, in their order."""
    return list(
        dict.fromkeys(stem for word in words(_bare(text)) for stem in sorted(content(word) - _FILLER))
    )


CHECK = Check(find=find, group="duplicates", severity="warning", order=80, cacheable=True)
