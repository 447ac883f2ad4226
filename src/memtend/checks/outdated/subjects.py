"""Which piece of work a clause is about, and whether two clauses are about the same."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from memtend.text.dates import DATE
from memtend.text.words import FUNCTION_WORDS, UNSPACED, stem

_MOST_TRIED = 50
_ID = re.compile(
    r"(?:\b(?:[PM]Rs?|pull requests?|issues?) ?[#!]?|(?<![\w/&])#)(?P<number>\d{1,6})\b(?!-\d)"
    r"|\b(?P<ticket>(?-i:(?!UTF|SHA|AES|ISO|RFC|GPT|TLS|HTTP)[A-Z]{2,10}-\d{1,6}))\b(?!-\w)"
    r"|^(?:\[.\] )?(?P<label>(?-i:[A-Z])\d\d?)(?=:)"
    r"|\b(?P<branch>(?:feat|feature|fix|bugfix|hotfix|chore|refactor)/[\w./-]*\w"
    r"|(?<=branch `)[\w./-]{1,80}(?=`)|(?<=`)[\w./-]{1,80}(?=` branch))"
    r"|\b(?P<unit>phase|milestone|stage|sprint|wave|slice|step|task|round|part|(?-i:M)(?=\d))s? ?"
    r"(?P<name>[a-z]?\d{1,3}(?:\.\d+)*[a-z]?|(?-i:[A-H]))"
    r"(?:[-–](?P<last>\d\d?))?\b(?!-\w)",
    re.IGNORECASE,
)
# The work that is named is only where the subject comes from, or belongs to another project.
_ASIDE = re.compile(
    r"\b(?:from|in|of|after|see|since|per|to|for|like|than|upstream|by|on|with)\W{1,3}$", re.IGNORECASE
)
_TERM = re.compile(rf"\d+(?:\.\d+)+|[^\W{UNSPACED}]+|(?=([{UNSPACED}]{{2}}))")
_ITEM_TRIMMINGS = re.compile(r"^\[.\]|\([^()]{0,200}\)| [-—–] .*")
PLANNER = re.compile(r"^(?!User|We|They)[A-Z][a-z]+(?= (?:plans|wants|intends|is planning|is going) to )")
_WAY = re.compile(r"\b(to|from) (?:the )?(\w+)")
_UPDATING = re.compile(r"\W*(?:todo\W+)?update (?=\w)")
_NO_SUBJECT = re.compile(
    r"\b(?:(?=[a-f]{0,39}\d)[0-9a-f]{7,40}|deployed|released|committed|pushed)\b", re.IGNORECASE
)


_PRESENT = {"sent": "send", "bought": "buy", "paid": "pay", "rewrote": "rewrite", "sold": "sell"}
# A verb in the past tense.
DEED = rf"(?:[a-z]{{2,}}(?<!e)ed|built|wrote|written|set up|{'|'.join(_PRESENT)})"


@lru_cache(maxsize=1 << 14)
def _root(word: str) -> str:
    """One form for "send" and "sent", and for "migrate" and "migration"."""
    root = stem(_PRESENT.get(word) or (f"{word[:-3]}y" if word.endswith("ied") else word))
    return root.removesuffix("at") if len(root) > 4 else root


def _stems(listed: str) -> frozenset[str]:
    return frozenset(map(_root, listed.split()))


_MAKING = _stems(
    """add create implement implemented implementation build built write wrote written develop introduce set
    setup feat exposed supported wired started added"""
)
_FIXING = _stems("fix fixed repair resolve fails broken")
_EMPTY = _stems(
    """status state update now already still yet all both fully successfully finally currently today up
    been just work item task pr mr pull request issue branch main master review merge merged approval
    open done complete completed finish finished landed shipped closed pending next todo need user ci
    green case question only new as ruling got want outcome result"""
)
# A later or earlier stage of the same work is other work.
_STAGES = _stems(
    """design plan planning spec draft research prototype test tests testing qa verify verification deploy
    deployment release rollout docs documentation document backport follow followup cleanup remove
    delete drop revert disable rest part"""
)
_COMMON = _STAGES | _stems("code run check change changes commit push file first bug feature project")


@dataclass(frozen=True, slots=True)
class Subject:
    ids: frozenset[str] = (
        frozenset()
    )  # "#12", "ABC-7" and branches name one thing everywhere; "phase 2" does not
    words: frozenset[str] = frozenset()
    deed: str = ""  # "make", "fix", "update", or unknown
    ways: frozenset[tuple[str, str]] = frozenset()  # ("to", "berlin"), ("from", "mysql")

    def __bool__(self) -> bool:
        return bool(self.ids or self.words)

    def ids_only(self) -> "Subject":
        return Subject(self.ids)

    def joined(self, other: "Subject") -> "Subject":
        return Subject(self.ids | other.ids, self.words | other.words, self.deed, self.ways)

    @property
    def local_ids(self) -> frozenset[str]:
        return frozenset(name for name in self.ids if " " in name)

    @property
    def telling(self) -> frozenset[str]:
        """The words that set this work apart from any other."""
        return self.words - _COMMON

    def is_same_stage(self, other: "Subject") -> bool:
        return self.words & _STAGES == other.words & _STAGES

    def is_worded_as(self, done: "Subject", *, loosely: bool = False) -> bool:
        """Whether finished work holds the words of this work, and not much else."""
        shared, missing = self.words & done.words, self.words - done.words
        return (
            len(missing) <= len(self.words) // (3 if loosely else 5)
            and all(word.isalpha() for word in missing)
            and (loosely or not missing or done.words <= self.words)  # no word stands in for another
            and not any(("from", word) in done.ways for way, word in self.ways - done.ways if way == "to")
            and len(shared)
            >= len(done.words) * (0.2 if loosely and len(shared) > 1 else 0.6 if len(shared) < 3 else 0.4)
            and self.is_same_stage(done)
            and (not self.deed or not done.deed or self.deed == done.deed)
            and (not self.ids or not done.ids or bool(self.ids & done.ids))
        )


def subject_of(clause: str, *, item: bool = False, anywhere: bool = False, deed: str = "") -> Subject:
    """`item`: a whole entry of a task list. `anywhere`: an id counts after a preposition too."""
    clause = _NO_SUBJECT.sub(" ", DATE.sub(" ", clause))
    ids = {
        name
        for match in _ID.finditer(clause)
        if anywhere or not _ASIDE.search(clause, max(match.start() - 12, 0), match.start())
        for name in _names(match)
    }
    rest = _ID.sub(" ", _ITEM_TRIMMINGS.sub(" ", clause) if item else clause).lower()
    terms = (match[1] or match[0] for match in _TERM.finditer(rest))
    words = {_root(term) for term in terms if term not in FUNCTION_WORDS}
    verbs = words | {_root(deed.lower())}
    kind = "fix" if verbs & _FIXING else "make" if verbs & _MAKING else ""
    return Subject(
        frozenset(ids),
        frozenset(words - _EMPTY - _MAKING - _FIXING),
        kind or ("update" if _UPDATING.match(rest) else ""),
        frozenset((way, _root(word)) for way, word in _WAY.findall(rest)),
    )


class Sought:
    """Tells whether a text could report any of these subjects, far quicker than reading its own."""

    def __init__(self, subjects: Iterable[Subject]) -> None:
        self._by_word: dict[str, set[frozenset[str]]] = {}
        for words in (subject.words for subject in subjects if len(subject.words) > 1):
            # `is_worded_as` lets a third be missing, so a match has one of these. Long words are rarer.
            for word in sorted(words, key=lambda word: (-len(word), word))[: len(words) // 3 + 1]:
                self._by_word.setdefault(word, set()).add(words)

    def may_be_in(self, text: str) -> bool:
        if ":" in text or _ID.search(text):
            return True
        held = {_root(match[1] or match[0]) for match in _TERM.finditer(text.lower())}
        return any(
            len(some) > _MOST_TRIED or any(len(words - held) <= len(words) // 3 for words in some)
            for some in filter(None, map(self._by_word.get, held))
        )


def is_asked_for(deed: str, task: str) -> bool:
    """Whether a verb in the past tense can report a task as done. "Discussed" does not answer "add"."""
    root = _root(deed.lower().partition(" ")[0])
    return root in _MAKING | _FIXING or any(_root(word) == root for word in re.findall(r"\w+", task.lower()))


def _names(match: re.Match[str]) -> list[str]:
    if match["number"]:
        return [f"#{match['number']}"]
    if match["label"]:
        return [f"item {match['label'].lower()}"]
    if not match["unit"]:
        return [match["ticket"] or match["branch"]]
    unit, name = match["unit"].lower(), match["name"].lower()
    if unit == "m" or (name[0].isalpha() and name[1:]):  # "Phase C1" is also just "C1"
        return [f"item {'m' * (unit == 'm')}{name}"]
    if match["last"] and match["name"].isdigit():
        return [f"{unit} {number}" for number in range(int(match["name"]), int(match["last"]) + 1)]
    return [f"{unit} {name}"]
