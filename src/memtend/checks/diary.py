"""Finds finished plans and work logs that hold no lasting lesson.

"Added the export. Updated six tests. All 212 pass." is in the git log already, and costs tokens each time
that it is loaded. The check looks in Markdown files for runs of such reports, under a heading such as
"Recent changes" or in a plan that says it is done. A run ends at any note that gives a reason, a rule, a
decision, a plain fact or open work, and at code and tables. Dated journals are left alone, unless the
agent loads them in every session.

The review fix archives each run, with the headings that it leaves empty. A topic file that holds nothing
else goes whole, with its index line. `memtend archive restore` brings them back. Less than a whole file
and 250 tokens is only a hint.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import PurePath

from memtend.checks.context import Context
from memtend.checks.outdated.claims import claims_of
from memtend.checks.outdated.notes import is_about_topic
from memtend.checks.outdated.status import status_of
from memtend.checks.outdated.subjects import subject_of
from memtend.checks.registry import Check
from memtend.checks.shared.fixes import archiving, can_archive
from memtend.model.finding import Finding
from memtend.model.memory import STATEMENT_ROLES, Memory
from memtend.model.report import CHARACTERS_PER_TOKEN
from memtend.model.snapshot import Snapshot
from memtend.text import sentences
from memtend.text.word_lists import word_lists

_WORDS = word_lists(__file__)
_LEAD = re.compile(r"^(?:[\W\d]|\[x\])*(?:[^:`]{1,30}: )?")  # a bullet, a box, a date or a label
_TALLY = re.compile(r"(?i)\b(?:\d+|all)\b.*\b(?:pass(?:ing|ed)?|green)\b")
_FEWEST_REPORTS, _LONGEST_TITLE = 4, 6
_LABEL_LEVEL = 7
_WORTH_A_WARNING = 250  # tokens


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterator[Finding]:
    for snapshot in (snapshot for snapshot in snapshots if snapshot.layout and can_archive(snapshot)):
        loaded = {file.path for file in snapshot.layout.loaded} if snapshot.layout else ()
        for file, memories in groupby(snapshot.memories, lambda memory: memory.file or ""):
            if file.endswith(".md"):
                yield from _in_file(
                    snapshot, list(memories), ("note", "log") if file in loaded else ("note",)
                )


def _in_file(snapshot: Snapshot, memories: list[Memory], roles: Sequence[str]) -> Iterator[Finding]:
    whole = next((memory for memory in memories if memory.role == "file"), None)
    own = [m for m in memories if m.role == "summary" and m.about == m.file]  # the description
    blocks = [m for m in memories if m is not whole and m not in own and not m.text.startswith("---")]
    notes = [m for m in blocks if m.role in STATEMENT_ROLES]
    states = (claim for m in (*own, *notes[:2], *notes[-1:]) for claim in claims_of(m))
    title = " ".join([PurePath(memories[0].file or "").stem, *(m.text for m in own)])
    is_ticked = _has("plan", title) and {m.text[:3] for m in notes} & {"[x]", "[ ]"} == {"[x]"}
    is_closed = is_ticked or any(claim.state == "done" and is_about_topic(claim) for claim in states)

    def can_go(memory: Memory) -> bool:
        if memory.role == "markup":
            return bool(_level(memory)) and not _has("lasting", memory.text)
        is_record = is_closed or memory.role == "log" or _has("record", " ".join((title, *memory.heading)))
        return memory.role in roles and is_record and _reports(memory, is_closed) is not None

    going: list[Memory] = []
    for is_run, group in groupby(blocks, can_go):
        run = list(group)
        if is_run and sum(_reports(m, is_closed) or 0 for m in run if m.role != "markup") >= _FEWEST_REPORTS:
            while run and _is_leaned_on(run[-1], blocks):
                run.pop()
            going += [
                m for m in run if m.role != "markup" or set(map(id, _under(m, blocks))) <= set(map(id, run))
            ]
    if shown := [memory for memory in going if memory.role != "markup"]:
        tokens = sum(len(memory.text) for memory in going) // CHARACTERS_PER_TOKEN
        is_all = whole and len(going) == len(blocks) and not any(_has("lasting", m.text) for m in own)
        summary = "Archive this file" if is_all else "Archive these notes"
        fix = archiving(snapshot, [*shown, whole] if whole and is_all else going, "diary", summary=summary)
        what = "This file only records" if is_all else "These notes only record"
        message = f"{what} finished work, with no lesson for later. That takes about {tokens:,} tokens."
        yield snapshot.finding(
            "diary", "warning" if is_all or tokens >= _WORTH_A_WARNING else "info", message, shown, fix
        )


def _reports(memory: Memory, is_closed: bool) -> int | None:
    """How many of its sentences report finished work. None if it says anything else but a title."""
    if _has("lasting", " ".join((*memory.heading, memory.text))) or any(
        c.state == "pending" for c in claims_of(memory)
    ):
        return None
    count = 0
    for part in sentences.split(memory.text.replace("*", "")):
        sentence = _LEAD.sub("", part)
        # Elsewhere a ticked list is more often a list of features, which are facts.
        is_step = is_closed and ("[x]" in part[:6].lower() or subject_of(sentence.partition(" ")[0]).action)
        if is_step or status_of(re.split(r"[,;(—]", sentence)[0]) == "done" or _TALLY.search(sentence):
            count += 1
        elif (
            not (part.endswith(":") or memory.text.rstrip().endswith("**"))
            or len(part.split()) > _LONGEST_TITLE
        ):
            return None
    return count


def _is_leaned_on(last: Memory, blocks: Sequence[Memory]) -> bool:
    """Whether the next block, which stays, would lose its title or the subject of its "Why: …"."""
    following = next(iter(blocks[blocks.index(last) + 1 :]), None)
    if following is None or last.role == "markup" or _level(following):
        return False
    return following.fragment or last.text.endswith(("**", ":"))


def _has(words: str, text: str) -> bool:
    return not _WORDS[words].isdisjoint(re.findall(r"[a-z']+", text.lower()))


def _level(markup: Memory) -> int:
    """Of a heading or a label such as "**Results:**". Code, tables and comments have none."""
    if markup.role != "markup" or "\n" in markup.text or markup.text.startswith(("<", "|", "    ")):
        return 0
    return len(markup.text) - len(markup.text.lstrip("#")) or _LABEL_LEVEL


def _under(heading: Memory, blocks: Sequence[Memory]) -> Iterator[Memory]:
    for block in blocks[blocks.index(heading) + 1 :]:
        if 0 < _level(block) <= _level(heading):
            return
        yield block


CHECK = Check(find=find, group="stale", severity="warning", order=115)
