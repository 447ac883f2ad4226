"""Which piece of work a clause is about."""

import re
from functools import lru_cache
from typing import NamedTuple

from memtend.text.dates import DATE
from memtend.text.word_lists import word_lists
from memtend.text.words import FUNCTION_WORDS, UNSPACED, stem

# "#12", "ABC-7" and a branch name one thing everywhere. "Phase 2" and "PR2" do so only within one plan.
_ID = re.compile(
    r"(?i)(?:\b(?:[PM]Rs?|pull requests?|issues?) ?(?:[#!]|(?=\d\d))|(?<![\w/&])#(?=\d\d))"
    r"(?P<number>\d{1,6})\b(?!-\d)"
    r"|\b(?P<name>(?-i:(?!UTF|SHA|AES|ISO|RFC|GPT|TLS|HTTP)[A-Z]{2,10}-\d{1,6})\b(?!-\w)"
    r"|(?:feat|feature|fix|bugfix|hotfix|chore|refactor)/[\w./-]*\w"
    r"|(?<=branch `)[\w./-]{1,80}(?=`)|(?<=`)[\w./-]{1,80}(?=` branch))"
    r"|(?:\b(?P<unit>phase|milestone|stage|sprint|wave|slice|step|task|round|part|iter|pr|issue)"
    r"(?:ation)?s? ?|#|\b(?=(?-i:M\d))|^(?=(?-i:[A-Z])\d\d?(?::|$)))"
    r"(?P<part>[a-z]?\d{1,3}(?:\.\d+)*[a-z]?|(?-i:[A-H]))(?:[-–](?P<last>\d\d?))?\b(?!-\w)"
)
# The work that is named is only where the subject comes from, or belongs to another project.
_ASIDE = re.compile(r"(?i)\b(?:from|in|of|after|see|since|per|to|for|like|than|upstream|by|on|with)\W{1,3}$")
_TERM = re.compile(rf"\d+(?:\.\d+)+|[^\W_{UNSPACED}]+|(?=([{UNSPACED}]{{2}}))")
_NO_SUBJECT = re.compile(
    rf"(?i){DATE.pattern}|\b(?=[a-f]{{0,39}}\d)[0-9a-f]{{7,40}}\b|n't|\b(?:plans?|planning) to\b|\bplanned\b"
    r"|\b(?:to|in|on) prod(?:uction)?\b"
    r"|\b(?:\d+ of \d+|all \w+) (?:phase|step|stage|milestone|task|iteration)s\b|已?完成|[进進]行中|待[办辦]?"
)
# How and why it was done take nothing away from a report. Any other addition may.
_CIRCUMSTANCE = re.compile(r" (?:with|using|via|by|because|so|after|as)\b.*")
_LISTS = word_lists(__file__)
_DIRECTION = re.compile(r"\b(to|from) (?:the )?(\w+)")
_PRESENT = dict(pair.split(":") for pair in _LISTS["irregular"])


@lru_cache(maxsize=1 << 14)
def root(word: str) -> str:
    """One form for "send" and "sent", and for "migrate" and "migration"."""
    short = stem(re.sub(r"ie[sd]$|y$", "i", _PRESENT.get(word, word)))
    return short.removesuffix("at") if len(short) > 4 else short


_MAKING, _FIXING, _STATUS, _STAGES, _COMMON = (
    frozenset(map(root, _LISTS[name])) for name in ("making", "fixing", "status", "stages", "common")
)
_UNSAID = FUNCTION_WORDS | _LISTS["finishing"]
_NOT_WORK = (_STATUS | _MAKING | _FIXING | frozenset(map(root, _LISTS["finishing"]))) - _STAGES


class Subject(NamedTuple):
    ids: frozenset[str] = frozenset()
    parts: frozenset[str] = frozenset()  # of a plan
    words: frozenset[str] = frozenset()
    core: frozenset[str] = frozenset()  # the words, less circumstances and what "and" joins
    action: str = ""  # "make", "fix" or "update"
    verb: str = ""  # in the past tense, if nothing else says that the work is done
    directions: frozenset[tuple[str, str]] = frozenset()  # ("to", "berlin"), ("from", "mysql")

    def __bool__(self) -> bool:
        return bool(self.ids or self.parts or self.words)

    def numbered_as(self, other: "Subject") -> "Subject":
        return self._replace(ids=self.ids | other.ids, parts=self.parts | other.parts)

    @property
    def telling(self) -> frozenset[str]:
        """The words that set this work apart from any other."""
        return self.words - _COMMON - _STAGES

    def may_be(self, done: "Subject") -> bool:
        """Whether nothing shows the finished work to be other work, or another stage of this."""
        return (
            self.words & _STAGES == (done.core | (done.words & self.words)) & _STAGES
            and (not done.verb or done.verb in self.words | _MAKING | _FIXING)
            and (not self.action or not done.action or self.action == done.action)
            and all(not a or not b or a & b for a, b in ((self.ids, done.ids), (self.parts, done.parts)))
            and not any(
                ("from", to) in done.directions
                for way, to in self.directions - done.directions
                if way == "to"
            )
        )


def roots_in(text: str) -> frozenset[str]:
    terms = (match[1] or match[0] for match in _TERM.finditer(text.lower()))
    return frozenset(root(term) for term in terms if term not in _UNSAID) - _NOT_WORK


def subject_of(clause: str, *, anywhere: bool = False) -> Subject:
    """With `anywhere`, an id counts after a preposition too."""
    clause = _NO_SUBJECT.sub(" ", clause)
    named = [m for m in _ID.finditer(clause) if anywhere or not _ASIDE.search(clause[: m.start()][-12:])]
    rest = _ID.sub(" ", clause).lower()
    words, terms = roots_in(rest), re.findall(r"\w+", rest)
    verbs, main = set(map(root, terms)), _CIRCUMSTANCE.sub("", f" {rest}")
    past = (root(term) for term in terms if term.endswith("ed") or term in _PRESENT)
    action = "update" if "update" in terms[:2] and words else ""
    return Subject(
        frozenset(m["name"] or f"#{m['number']}" for m in named if not m["part"]),
        frozenset(part for m in named if m["part"] for part in _parts(m)),
        words,
        roots_in(re.sub(r"\w+ and \w+", " ", main)) or roots_in(main),
        "fix" if verbs & _FIXING else "make" if verbs & _MAKING else action,
        next(past, "") if _LISTS["finishing"].isdisjoint(terms) else "",
        frozenset((way, root(word)) for way, word in _DIRECTION.findall(rest)),
    )


def _parts(match: re.Match[str]) -> list[str]:
    unit, part = (match["unit"] or "").lower(), match["part"].lower()
    if match["last"] and part.isdigit():
        return [f"{unit} {number}" for number in range(int(part), int(match["last"]) + 1)]
    return [part if part[0].isalpha() and part[1:] else f"{unit} {part}"]  # "Phase C1" is also just "C1"
