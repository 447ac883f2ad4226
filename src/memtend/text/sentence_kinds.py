"""What kind of statement a text is: one that lasts, an event, or one that needs its neighbours.

The tests that allow a safe fix accept only what they know, so an unknown wording or language fails them.
"""

import re
from functools import lru_cache

from memtend.text.word_lists import word_lists
from memtend.text.words import FUNCTION_WORDS, words

_LISTS = word_lists(__file__)
_VERB_LISTS = ("lasting_verbs", "lasting_with_names", "lasting_of_things", "other_verbs")
_PRESENT = {"is", "has"}.union(*(_LISTS[name] for name in _VERB_LISTS))
_RELATIVE_TIME = re.compile(
    r"""(?ix) \b(?: today|tonight|tomorrow|yesterday|ago
    | (?:this|next|last)\ (?:morning|afternoon|evening|night|week|weekend|month|year|\w{3,6}day)
    | in\ \w{1,8}\ (?:hours|days|weeks|months) )\b | 今天 | 明天 | 昨天"""
)
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")
_IDENTIFIER = re.compile(r"`[^`\n]+` |\w*(?:[a-z][A-Z]|[_/.]\w)\S* ")
_NAME = re.compile(r"[A-Z]|\w[_/.]\w")
_STATE = re.compile(r"(?:the )?\S+ (?:has|have|(?:is|am|are)(?! (?:an?|the) )) ")
_SUBJECT_WORDS = 6  # the main verb is looked for among so many first words
_SHORT = 8  # words; a longer sentence in the past tense, about someone else, is rather history than a log
_LONGEST_EVENT = 20


def has_relative_time(text: str) -> bool:
    return _RELATIVE_TIME.search(text) is not None


@lru_cache(maxsize=1 << 12)
def is_lasting(text: str) -> bool:
    """Whether it is known to state a preference, trait or rule: one fact, however often it is said."""
    said = _lowered(text)
    if not _LISTS["passing_words"].isdisjoint(said) or has_relative_time(text) or _reports_a_moment(said):
        return False
    at = next((index for index, word in enumerate(said[:_SUBJECT_WORDS]) if word in _PRESENT), None)
    if not _LISTS["lasting_openers"].isdisjoint(said[:2]):
        return True
    if at is None:
        return False
    if said[at] in _LISTS["lasting_with_names"] and (
        "`" in text or _NAME.search(" ".join(words(text[:2000])[at + 1 :]))
    ):
        return said[at].startswith("use") or (at > 0 and not _is_about_a_person(said))
    if said[at] in _LISTS["lasting_of_things"] and at > 0 and not _is_about_a_person(said):
        return True
    return said[at] in _LISTS["lasting_verbs"] or not _LISTS["lasting_words"].isdisjoint(
        said[:_SUBJECT_WORDS]
    )


@lru_cache(maxsize=1 << 12)
def is_event(text: str) -> bool:
    """Whether it tells of something that can happen again, so that two dates make it two facts."""
    said = _lowered(text)
    if len(said) > _LONGEST_EVENT or _YEAR.search(text) or not _LISTS["happens_once"].isdisjoint(said):
        return False
    return _reports_a_moment(said) and (len(said) <= _SHORT or _is_about_a_person(said) or _is_past(said[0]))


def are_like_events(a: str, b: str) -> bool:
    """Whether both are events with the same doer. A passive retelling of one is rather a copy."""
    first, second = _lowered(a), _lowered(b)
    doers = {"" if _is_about_a_person(said) or _is_past(said[0]) else said[0] for said in (first, second)}
    return len(doers) == 1 and is_event(a) and is_event(b)


def may_be_passing(text: str) -> bool:
    """Whether it briefly tells what a person has or how they are, which may end and come back.

    Grammar cannot tell "User has a migraine" from "User has a dog". It can tell both from "User is a nurse".
    """
    said = _lowered(text)
    return len(said) <= _SHORT and _is_about_a_person(said) and _STATE.match(" ".join(said)) is not None


def is_statement(text: str) -> bool:
    """Whether it is an English sentence or a long note, unlike "Evening dose" or "Tomó la dosis"."""
    said = _lowered(text)
    if len(said) > _LONGEST_EVENT or _YEAR.search(text) or is_lasting(text):
        return True
    has_verb = not (_PRESENT | _LISTS["happens_once"]).isdisjoint(said)
    is_english = not (FUNCTION_WORDS - {"a", "as", "an", "in", "me", "i"} | {"user"}).isdisjoint(said)
    return has_verb or (is_english and (len(said) > 3 or said[0] == "user"))


def is_personal(text: str) -> bool:
    """Whether it may be about whoever was talking: it speaks of "me" or "the user", or has no subject."""
    said = _lowered(text)
    if not _LISTS["personal_subjects"].isdisjoint(said):
        return True
    # "Name is Ola" has lost its "my", but "Prices are in cents" has not.
    is_general = said[0] == "the" or not {"are", "must", "should"}.isdisjoint(said[1:_SUBJECT_WORDS])
    return len(said) <= _LONGEST_EVENT and not is_general and not _IDENTIFIER.search(f"{text} ")


def opens_with_pronoun(text: str) -> bool:
    return _lowered(text)[0].partition("'")[0] in _LISTS["pronouns"]


def lacks_subject(text: str) -> bool:
    """Whether it starts with its verb, as "Prefers email" does, or with "Allergic" or the like."""
    first = _lowered(text)[0]
    return (first in _PRESENT | {"works"} and first.endswith("s")) or first in ("allergic", "intolerant")


def names_its_subject(text: str, *, opens_section: bool = False) -> bool:
    """Whether it is known to say whom or what it is about. "The service" and "Likes tea" do not."""
    said = _lowered(text)
    if not _LISTS["pointing_words"].isdisjoint(said) or re.match(r"[^:：\n]{1,40}[:：]", text):
        return False
    verb = next((index for index, word in enumerate(said[:_SUBJECT_WORDS]) if word in _PRESENT), 0)
    if not verb:
        return False
    if said[:verb] in (["user"], ["the", "user"]) or _IDENTIFIER.match(text):
        return True
    # "The staging database" could still be that of a project named before it, unless nothing comes before.
    is_specific = verb > 1 + (said[0] == "the") or said[verb] in ("are", "have") or said[verb][-1] != "s"
    return opens_section and is_specific and (said[0] == "the" or said[verb - 1][-1] == "s")


def _lowered(text: str) -> list[str]:
    return [word.lower() for word in words(text[:2000])] or [""]


def _is_about_a_person(said: list[str]) -> bool:
    return not _LISTS["personal_subjects"].isdisjoint(said[:2])


def _is_past(word: str) -> bool:
    regular = word.endswith("ed") and not word.endswith("eed") and len(word) > 3 and word.isalpha()
    return (regular or word in _LISTS["irregular_past"]) and word not in _LISTS["lasting_words"]


def _reports_a_moment(said: list[str]) -> bool:
    """Whether the first verb is past, perfect or one that reports."""
    for word, following in zip(said[:_SUBJECT_WORDS], [*said[1:], ""], strict=False):
        if _is_past(word) or word in _LISTS["reporting_verbs"]:
            return following not in _PRESENT  # in "Failed jobs are retried", it is no verb
        if word in _PRESENT:
            return word in ("has", "have") and (_is_past(following) or following in ("taken", "eaten"))
    return False
