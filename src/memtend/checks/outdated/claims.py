"""What a memory claims about a piece of work: that it is pending, or that it is done."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from memtend.checks.outdated.subjects import DEED, Subject, subject_of
from memtend.checks.shared.corpus import asserted
from memtend.model.memory import Memory
from memtend.text import sentences
from memtend.text.prefilter import cues

# A pending claim holds one of these in its text, unless its heading makes it one. Likewise a done claim.
PENDING_CUES = cues(
    "[ ],still ,pending,progress,wip,todo,to do,awaiting,waiting, yet,unmerged,review, open,"
    "open pr,next,remain,need,working on,blocked,not started,not merged,underway,planned,"
    "deferred,outstanding,awaits,unresolved,to-do,follow-up,follow up,action item,plan to,plans to,"
    "planning to,going to,intend,remember to,want to,wants to,we will,i will,must still,ongoing,open task,"
    "open item, being built,being writ,being impl,being work,user will,under dev,"
    "implementing,half done,half-done,not fixed,in flight,draft pr,uncommitted,unpushed,on hold,paused,"
    "unfinished,incomplete,not begun,ly done,ly implemented,active work,"
    "investigating,not deployed,not implemented,not built,not released,not pushed,not committed,"
    " tasks done, steps done,待,未完成,进行中,進行中"
)
DONE_CUES = cues(
    "[x],done,complete,finished,merged,landed,shipped,closed,resolved,fixed,implemented,"
    "released,deployed,committed,pushed, live,ruled,decided,✅,✓,✔,完成"
)
DEED_CUES = cues(
    " added, created, built, written, removed, deleted, migrated, upgraded, updated, renamed, replaced,"
    " refactored, rotated, renewed, enabled, set up"
)

_ANY_CUE = re.compile("|".join(map(re.escape, PENDING_CUES + DONE_CUES)))
_INTENT = (
    r"(?:^(?:(?:we|i|(?:the )?user) )?(?:(?:needs?|remember) to|must still)|^(?:we|i|(?:the )?user) will"
    r"|\bneeds? to be"
    r"|\b(?:plans?|planning|going|intends?|wants?) to)(?= (?!be\b)[a-z])"
)
# "Need to update the lock file after each install" is a rule, and never done.
_STANDING = re.compile(
    r"\b(?:after|first|manually|by hand|in order|so that|to \w+ (?:the|a|it))\b", re.IGNORECASE
)
_PENDING = re.compile(
    r"(?:(?<![a-z])|(?=n't|[^\x00-\x7f]))"  # saves trying each wording at each letter
    r"(?:\bstill (?:open|pending|to ?do|outstanding|unmerged|unresolved|in progress|blocked"
    r"|(?:needs?|has|have) to(?: be)?|waiting (?:on|for))\b"
    r"|\b(?:in[ -]progress|underway|unmerged|(?-i:WIP|TODO)|awaiting|(?:under|in|ready for"
    r"|needs(?: an?)?) review"
    r"|ready to merge|blocked (?:on|by))\b"
    r"|\bpending(?=\W*$| (?:review|merge|approval|ci|on|in|as of|since|for|until|deploy\w*|user)\b)"
    r"|(?:^|(?<=\bis )|(?<=\bare ))pending(?= [\w#])"
    r"|(?:\bnot|n't)(?: been)? (?:yet(?: been)?(?= \w+(?:ed|ne|lt|en)\b)|(?:started|merged)(?: yet)?\b"
    r"|(?=\w+(?:ed|ne|lt|en) yet\b))"
    r"|\b(?:is|are|remains?) open(?=\W*$| for review| as of| since)|(?<=\d )open\b(?! on purpose)"
    r"|^open(?= pr\b|$)"
    r"|^(?:the )?(?:next(?: steps?| up| tasks?| actions?)?|up next|to[ -]?do|remaining(?: work)?)"
    r"(?:$| (?:is|are)(?: to)?\b|(?= (?:phase|pr|m\d|#)))"
    r"|(?<!the )(?<!what )\b(?:next|remains|remaining|planned|deferred|outstanding)\W*$"
    r"|\b(?:is|am|are|currently) working on\b|\bwaiting (?:on|for)(?= (?:pr |#|review|merge|ci$))"
    r"|\b(?:is|are) (?:ongoing|under development|being (?:built|written|implemented|worked on)|half[ -]done"
    r"|not fixed)$|^currently (?=implementing\b)"
    r"|\b(?:in flight|on hold|paused|uncommitted|unpushed|left to do|draft pr|ongoing|unfinished|incomplete"
    r"|not begun|still missing|(?:partially|partly) (?:done|implemented)|(?<=is )planned for \S+)$"
    r"|(?<!\bis )(?<!\bare )\bnot(?= (?:deployed|implemented|built|released|pushed|committed)$)"
    r"|\bneeds(?= (?:deploy|release|merge|merging)\w*$)"
    r"|^(?:ongoing|unresolved|unfinished|active work on|investigating)(?= \w)"
    r"|\b(?P<some>\d+) of (?!(?P=some)\b)\d+ (?:tasks|steps) done$"
    r"|^(?:still )?working on\b|\bawaits\b|\byet to(?: be)?\b"
    r"|\bneeds (?=(?:fixing|updating|writing|migrating|renaming|removing|upgrading|a fix)\b)"
    r"|^(?:unresolved|follow[ -]up|action item|open (?:task|item))$|(?<=\bis )unresolved$"
    r"|\b(?:have|has)(?:n't| not)(?: been)? (?=\w+ [^.]{1,80} yet$)"
    rf"|(?P<intent>{_INTENT})"
    r"|待办|待辦|待完成|未完成|进行中|進行中)",
    re.IGNORECASE,
)
_DONE = re.compile(
    r"(?<![\w-])(?<!\ba )(?<!\ban )(?<!\bthe )(?:done|completed|finished|(?:squash-)?merged|landed|shipped"
    r"|closed"
    r"|resolved|fixed|implemented|released|deployed|(?:(?<=\bis )|(?<=\bnow )|(?<=\bwent ))live"
    r"|(?:committed(?: and pushed)?|pushed)(?=\W*$| (?:as|in|on)\b)"
    r"|ruled(?=\W*$)|decided(?=\W*$)|complete(?=\W*$| (?:as of|on|in|and)\b| \d))(?![\w-])|[✅✓✔]|已完成",
    re.IGNORECASE,
)
_STAMP = re.compile(r"^\**[\[(]?\d[\d :/.TZ-]{3,24}(?:[AaPp][Mm])?[\])*]*[\s:*—–-]+|^\*+")
_NAMED_DEED = re.compile(rf"[A-Z][a-z]+ (?:has )?(?:just |finally )?(?P<deed>{DEED})\b")
_PAST_DEED = re.compile(
    r"(?:[A-Z]\d\d?: )?(?:(?:\w+ ){1,3}now \w+ed"
    r"|(?i:(?:(?:we|i|(?:the )?user)(?:'ve)? (?:ha(?:ve|s) )?)?(?:(?:just|finally|successfully|already) )?"
    rf"(?P<deed>{DEED})))\b(?!-)"
)
_PASSIVE_DEED = re.compile(
    rf"(?:\b(?:was|were|been|got)(?: successfully| finally| fully)?"
    rf"|(?<!\bis)(?<!\bare)(?= \w+$)) (?P<deed>{DEED})\b"
)
_UNREAL = re.compile(
    r"\b(?:if|once|when(?:ever)?|until|unless|whether|while|before|would|should|never|always|every|each"
    r"|means?|e\.g|example)\b|\?",
    re.IGNORECASE,
)
_NOT_DONE = re.compile(
    r"\b(?:not|no|nothing|none|after(?! (?:qa|ci|review|test|approval|sign))|will|must|can|may|needs?|be"
    r"|being"
    r"|gets?|partial(?:ly)?|partly|half"
    r"|almost|nearly|mostly|fails?|mark(?:ed)?)\b|n't|\d%",
    re.IGNORECASE,
)
_NOT_PENDING = re.compile(
    r"\b(?:was|were|had|no longer|no|nothing|none|previously|deliberately|on purpose)\b", re.IGNORECASE
)
_TAKEN_BACK = re.compile(
    r"\b(?:re-?opened|reverted|rolled back|regressed|(?:open|pending) again)\b", re.IGNORECASE
)
_MERGING = re.compile(
    r"(?<!security )(?<!legal )(?<!design )review|merge|\b[pm]r\b|pull request|approval", re.IGNORECASE
)
_MERGED = re.compile(r"merged|landed|shipped|closed|released|deployed", re.IGNORECASE)
_COMMITTED = re.compile(r"\b(?:un)?(?:committed|pushed)\b", re.IGNORECASE)
_RELEASED = re.compile(
    r"\b(?:released|deployed|shipped|live|(?:needs|awaiting|awaits|pending) (?:deploy"
    r"|release)\w*)\b(?! (?:to|on|in) (?:staging|dev|test|preview))",
    re.IGNORECASE,
)
_ONLY_CIRCUMSTANCES = re.compile(
    r"\W*(?:$|\d{4}-|(?:on|in|by|as|via|with|at|since|to|into)\b)", re.IGNORECASE
)
_PENDING_HEADING = re.compile(
    r"\W*(?:pending|to[ -]?dos?|next(?: steps?| up| actions?|\W*$)|up next|in[ -]progress"
    r"|(?:still )?open(?: (?:items|tasks|issues|work|prs|questions|loops|threads|bugs)|\W*$)"
    r"|remaining|outstanding|backlog|(?:ongoing|active|current) tasks"
    r"|known (?:issues|bugs)|follow[ -]?ups?\W*$|action items|planned\b|current (?:work )?focus|working on"
    r"|what(?:'s| is) (?:left|next|still open)|not (?:yet )?(?:done|started)|待办|待辦)",
    re.IGNORECASE,
)
_DONE_HEADING = re.compile(
    r"\W*(?:recently )?(?:done|completed?|finished|shipped|merged|resolved|what works|已完成)"
    r"(?: (?:tasks|work|items|features|today))?\W*(?:\(.*\))?$",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(r"([;|()—–，；：]|[,:](?=\s|$)| - | but | → )(?<!\d–)")
_LINK = re.compile(r"^\W*\[[^\]]{0,200}\]\([^)]{0,300}\)|\]\([^)]{0,300}\)|\[\[[^\]]{0,200}\]\]|https?://\S+")
_QUOTED = re.compile(
    r'"[^"\n]{1,200}"|“[^”\n]{1,200}”'
    r"|`[A-Za-z_ ]{0,30}(?:PENDING|TODO|DONE|pending|done|closed|open)[A-Za-z_ ]{0,30}`"
)
_LONGEST_SENTENCE = 1000


class WorkStatus(IntEnum):
    """A later state answers a wait for an earlier one, and not the reverse."""

    COMMITTED = -1
    DONE = 0
    MERGED = 1
    RELEASED = 2


class Claim(NamedTuple):
    memory: Memory
    sentence: str
    done: bool
    subject: Subject
    progress: WorkStatus  # what it waits for, or reports
    listed: bool = False  # an item of a list of tasks, as a whole
    end: int = 0  # roughly where in the sentence the status stands
    deed: str = ""  # the verb, if nothing else says that the work is done


def is_finished_task(memory: Memory) -> bool:
    return memory.text[:3] in ("[x]", "[X]") or bool(
        memory.heading and _DONE_HEADING.match(memory.heading[-1])
    )


def is_open_task(memory: Memory) -> bool:
    return memory.text.startswith("[ ]") or bool(
        memory.heading and _PENDING_HEADING.match(memory.heading[-1])
    )


def reports_deed(memory: Memory) -> bool:
    deed = _PAST_DEED.match(_STAMP.sub("", memory.text, count=1))
    # In a list of tasks, "Set up billing" is one of them.
    is_order = deed and (deed["deed"] or "").lower() == "set up" and is_open_task(memory)
    logged = memory.role == "log" and _NAMED_DEED.match(memory.text)
    return bool((deed and not is_order) or logged) or is_finished_task(memory)


def is_status_heading(heading: str) -> bool:
    return bool(_PENDING_HEADING.match(heading) or _DONE_HEADING.match(heading))


def claims_of(memory: Memory) -> list[Claim]:
    parts = sentences.split(_LINK.sub(" ", asserted(memory.text)))
    said = [" ".join(part.replace("*", "").split()) for part in parts if len(part) <= _LONGEST_SENTENCE]
    claims = [
        claim
        for sentence in said
        if _ANY_CUE.search(sentence.lower())
        for claim in _in_sentence(memory, sentence)
    ]
    if said and (item := _as_item(memory, said[0], claims)):
        claims.insert(0, item)
    if claims and _TAKEN_BACK.search(memory.text):
        return []
    return claims


def _progress(clause: str, merging: re.Pattern[str]) -> WorkStatus:
    if _RELEASED.search(clause):
        return WorkStatus.RELEASED
    if merging.search(clause):
        return WorkStatus.MERGED
    return WorkStatus.COMMITTED if _COMMITTED.search(clause) else WorkStatus.DONE


def _as_item(memory: Memory, first: str, claims: Sequence[Claim]) -> Claim | None:
    if memory.role in ("markup", "summary"):
        return None
    finished, is_open = is_finished_task(memory), is_open_task(memory)
    if memory.text.startswith("[ ]") or (is_open and not finished and not reports_deed(memory)):
        if any(claim.done for claim in claims) or memory.text.startswith("~~"):
            return None
        return Claim(memory, first, False, subject_of(first, item=True), _progress(first, _MERGING), True)
    first = _STAMP.sub("", first, count=1) or first
    told = None if finished else _deed_in(first)
    if (finished or told) and all(claim.done for claim in claims):
        subject, deed = subject_of(first, item=True), (told and told["deed"]) or ""
        return Claim(memory, first, True, subject, WorkStatus(finished), finished, deed=deed)
    return None


def _deed_in(sentence: str) -> re.Match[str] | None:
    if active := _PAST_DEED.match(sentence) or _NAMED_DEED.match(sentence):
        return active
    passive = _PASSIVE_DEED.search(sentence.rstrip("."))
    return passive if passive and not (_UNREAL.search(sentence) or _NOT_DONE.search(sentence)) else None


def _in_sentence(memory: Memory, sentence: str) -> Iterator[Claim]:
    pieces = _CLAUSE_BREAK.split(_QUOTED.sub("…", sentence).lstrip("#>- "))
    clauses, breaks = [piece.strip().rstrip(".") for piece in pieces[::2]], [*pieces[1::2], ""]
    markers = [_PENDING.search(clause) or _DONE.search(clause) for clause in clauses]
    for index, marker in enumerate(markers):
        if marker is None or _UNREAL.search(clauses[index]) or _UNREAL.match(clauses[0]):
            continue
        clause, done = clauses[index], marker.re is _DONE
        if (_NOT_DONE if done else _NOT_PENDING).search(clause.replace(marker[0], " ")):
            continue
        if not done and marker["intent"] and _STANDING.search(clause, marker.end()):
            continue
        progress = _progress(clause, _MERGED if done else _MERGING)
        for subject in _subjects(clauses, breaks, markers, index, marker):
            own = subject or subject_of(memory.heading[-1] if memory.heading else memory.scope).ids_only()
            yield Claim(memory, sentence, done, own, progress, end=sentence.find(clause) + marker.end())


def _subjects(
    clauses: Sequence[str],
    breaks: Sequence[str],
    markers: Sequence[object],
    index: int,
    marker: re.Match[str],
) -> Iterator[Subject]:
    """A clause that only states a status ("Next:", "(merged)") is about its neighbours."""
    before, after = clauses[index][: marker.start()], clauses[index][marker.end() :]
    done = marker.re is _DONE
    if done:
        after = after.partition(" after ")[0]
    if (done and _ONLY_CIRCUMSTANCES.match(after)) or marker[0].lower().startswith(
        ("awaiting", "blocked", "pending")
    ):
        # "Merged as #12" is about #12, and "X is blocked on #12" is wrong once #12 is done.
        named = (
            subject_of(after, anywhere=True).ids_only() if not done or _MERGED.match(marker[0]) else Subject()
        )
        own = named if named and not done else subject_of(before).joined(named)
        if not named and not done and (awaited := subject_of(after)):  # "Blocked on the audit"
            yield awaited
    else:
        own = subject_of(f"{before} {after}" if before.strip() else after, deed=marker[0])
    earlier = list(_unmarked(clauses, markers, range(index - 1, max(index - 3, -1), -1)))
    if own:
        label = (
            earlier[0]
            if earlier and not own.ids and (not earlier[0].words or breaks[index - 1] == ":")
            else None
        )
        yield own.joined(label.ids_only()) if label else own
    elif earlier and breaks[index] != ":":
        if before.strip():  # "Design agreed, implementation not started"
            yield own
        yield next((subject for subject in earlier if subject.ids), earlier[0])
    elif done and after.strip() and breaks[index] != ":":
        yield own
    else:
        later = list(_unmarked(clauses, markers, range(index + 1, len(clauses))))
        is_list = breaks[index] == ":" and all(mark in (",", "") for mark in breaks[index + 1 :])
        yield from (later if is_list else later[:1]) or [own]


def _unmarked(clauses: Sequence[str], markers: Sequence[object], indexes: range) -> Iterator[Subject]:
    for index in indexes:
        if markers[index]:
            return
        if subject := subject_of(clauses[index]):
            yield subject
