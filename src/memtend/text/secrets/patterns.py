"""Credentials that are told by their place: in a URL, a command, a header, or after a user's name."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from memtend.text.secrets import shapes
from memtend.text.secrets.word_lists import WORDS, either, entries, table
from memtend.text.substrings import searcher
from memtend.text.token_forms import Certainty, SecretSpan

_PLACEHOLDER = re.compile(r"pass(?:word|wd)?|pwd?|secret|token|\d{1,5}|.{1,2}", re.IGNORECASE)
_PORTS = re.compile(r"[\d.-]*:[\d.:-]+(?:/[a-z]+)?")
_NEXT_WORD = re.compile(r" (?!(?:for|on|at|to|in|and)\b)[a-z]")
_USER = r"[\w.@\\/+-]{1,60}"
_ARGUMENTS = r"(?: (?:[^\n|;`&]|(?<=\\)\n|(?<=\\\r)\n|(?<!&)&(?!&)){0,300}?)??(?<!\S)"
_ARGUMENT = (
    r"""["']?(?P<value>(?<=")[^"\n]{1,200}(?=")|(?<=')[^'\n]{1,200}(?=')|[^\s"'`\\-][^\s"'`\\]{0,200})"""
)
_AFTER_USER = r"""[`*"']{0,2}(?P<value>[^\s"'`/\\|]{3,200}+)(?!/)"""


class _Pattern(NamedTuple):
    """CUE in `source` stands for any of the `cues`, so a text without one need not be searched."""

    kind: str
    cues: tuple[str, ...]
    source: str
    judge: Callable[[str, re.Match[str]], Certainty | None]


def _in_url(value: str, _: re.Match[str]) -> Certainty | None:
    return None if shapes.is_stand_in(value) or _PLACEHOLDER.fullmatch(value) else "certain"


def _in_command(value: str, match: re.Match[str]) -> Certainty | None:
    """A plain word after an option and a space may be prose about the option."""
    if not _in_url(value, match) or _PORTS.fullmatch(value):
        return None
    attached = match.string[match.start("value") - 1] != " "
    certainty = shapes.judge_password(value, set_apart=True, assigned=attached)
    if certainty and match.string[match.start("value") - 1] in "\"'":
        return "certain"
    return certainty or ("guess" if attached else None)


def _after_any_user_option(value: str, match: re.Match[str]) -> Certainty | None:
    if shapes.is_strong_password(value) or shapes.is_default(value):
        return "certain" if shapes.is_strong_password(value) or match["user"] == value else "guess"
    return "guess" if shapes.looks_like_password(value) and not shapes.is_hex(value) else None


def _after_login(value: str, match: re.Match[str]) -> Certainty | None:
    user, spaced = match["user"], match["divider"] == " / "
    if shapes.is_default(value) and (user == value or value not in WORDS["users"]):
        return "certain" if user in WORDS["users"] or spaced else None
    known = user.lower() in WORDS["users"] or "@" in user
    if shapes.looks_like_password(value) and not shapes.is_hex(value):
        if known or shapes.is_strong_password(value):
            return "certain"
        return "guess" if spaced or len(match["gap"]) <= len(" are ") else None
    is_given = known and spaced and ":" in match["gap"] and value not in WORDS["users"]
    return "guess" if is_given and shapes.judge_password(value, set_apart=True) else None


def _after_known_user(value: str, match: re.Match[str]) -> Certainty | None:
    user, spaced = match["user"], match["divider"] == " / "
    if shapes.is_strong_password(value) or (shapes.is_default(value) and user == value and spaced):
        return "certain" if spaced or match["divider"] == ":" or not value.isalnum() else "guess"
    is_default = shapes.is_default(value) and (user == value or (spaced and value not in WORDS["users"]))
    looks_so = spaced and shapes.looks_like_password(value) and not shapes.is_hex(value)
    is_last = not _NEXT_WORD.match(match.string, match.end())  # not "ubuntu / debian12 images"
    return "guess" if (is_default or looks_so) and (is_last or not value.islower()) else None


def _after_any_user(value: str, _: re.Match[str]) -> Certainty | None:
    """Models and versions have short names that look random too."""
    is_mixed = not value.isupper() and not value.islower() and (len(value) >= 12 or not value.isalnum())
    return "guess" if is_mixed and shapes.is_strong_password(value) else None


def _chosen(value: str, _: re.Match[str]) -> Certainty | None:
    return "certain" if shapes.looks_like_password(value) else None


def _key(value: str, match: re.Match[str]) -> Certainty | None:
    is_plain = "provider" not in match.re.groupindex
    return shapes.judge_key(value, plainly_labelled=is_plain) if shapes.could_be_key(value) else None


_NOT_PROVIDERS = either(WORDS["not_providers"] + WORDS["other_kinds"] + WORDS["public_kinds"])
_TOKEN = r"(?P<value>(?a:[\w.~+/%=-]{11,}[\w=]))"
_AFTER_DIVIDER = r"""[`*"']{0,2}(?P<divider> / |[/:])""" + _AFTER_USER
PATTERNS = (
    _Pattern(
        "password in a URL",
        ("://",),
        r"CUE[^\s:/@\"'`]{0,100}+:(?P<value>[^\s/\"'`]{1,200})@(?=[\w\[$<{])",
        _in_url,
    ),
    *(
        _Pattern(
            "password",
            tuple(f"{program} " for program in entries(programs)),
            rf"(?:(?<![\w/.-])|(?<=bin/)|(?<=\\n))(?=CUE){either(entries(programs))}"
            + _ARGUMENTS
            + option.replace("USER", _USER)
            + _ARGUMENT,
            _in_command,
        )
        for programs, option in table("commands.toml").items()
    ),
    _Pattern(
        "password",
        (" -p ",),
        rf" (?:-[uU]|--user(?:name)?)[ =](?P<user>{_USER})(?: -[a-zA-Z] \S{{1,99}}){{0,2}}CUE" + _ARGUMENT,
        _after_any_user_option,
    ),
    _Pattern("password", ("sqlplus ",), r"CUE(?:-\w )?\w{1,60}/(?P<value>[^\s@\"'`]{1,200})", _in_command),
    _Pattern("login", (" p:",), rf"\bu(?:ser)?: ?{_USER}[ ,/]{{0,2}}CUE ?" + _AFTER_USER, _chosen),
    _Pattern("password", ("identified by ",), r"(?i:CUE)(?=['\"])" + _ARGUMENT, _in_command),
    _Pattern(
        "password", ("chpasswd",), rf"echo [\"']?{_USER}:{_ARGUMENT}[\"']? ?\| ?(?:sudo )?CUE", _in_command
    ),
    _Pattern(
        "password",
        ("password to ",),
        r"(?i)\b(?:changed|reset|set|rotated|updated) (?:[\w'-]{1,30} ){0,3}CUE" + _AFTER_USER,
        _chosen,
    ),
    _Pattern(
        "login",
        WORDS["logins"],
        r"(?i:CUE)[a-z]{0,4}(?P<gap>(?:[^\n,;.]|\.(?! )){0,60}?"
        r"(?::|\)|\b(?:is|are|with|as|using)\b)[*` ]{0,3}| )"
        r"(?<![\w/])[`*\"']{0,2}(?P<user>[\w.@+-]{1,60}+)" + _AFTER_DIVIDER,
        _after_login,
    ),
    _Pattern(
        "login",
        tuple(user + rest for user in WORDS["users"] for rest in (" /", "/", ":", "` /", "`/", "** /")),
        r"(?<![\w/.@:-])(?=(?i:CUE))(?P<user>\w+)" + _AFTER_DIVIDER,
        _after_known_user,
    ),
    _Pattern(
        "login",
        (" / ",),
        r"(?<=\w)(?P<user>@[\w-]{1,40}\.[\w.-]{2,40})[`*\"']{0,2}(?P<divider>CUE)" + _AFTER_USER,
        _after_known_user,
    ),
    _Pattern("login", (" / ",), r"(?::\*{0,2} |\()`?[a-z][\w.-]{1,30}`?CUE" + _AFTER_USER, _after_any_user),
    _Pattern(
        "API key",
        (" key is", " key:"),
        rf"(?:\b(?i:the|our|my|their|his|her)|'s) (?:[a-z]{{1,12}} )?(?!(?i:{_NOT_PROVIDERS})\b)"
        r"(?P<provider>[A-Z][A-Za-z]{2,30})CUE [`\"']?(?P<value>[A-Za-z0-9]{32,100})(?![\w/.:=-]\w)",
        _key,
    ),
    _Pattern(
        "session cookie",
        ("cookie: ",),
        r"(?i)\bCUE[^\n]{0,200}?\b\w{0,20}sess\w{0,10}=(?P<value>[\w.%-]{20,400})",
        _in_url,
    ),
    _Pattern("access token", ("bearer ", "?sig=", "&sig="), "(?i:CUE)" + _TOKEN, _key),
    _Pattern("access token", ("authorization",), r"(?i:CUE)\W{1,6}(?:Basic|Token) " + _TOKEN, _key),
)
_CUED = [(cue, number) for number, pattern in enumerate(PATTERNS) for cue in pattern.cues]
_find_cues = searcher([cue.encode() for cue, _ in _CUED], overlapping=True)


@cache
def _compiled(pattern: _Pattern) -> re.Pattern[str]:
    return re.compile(pattern.source.replace("CUE", either(pattern.cues)))


def secrets_by_pattern(text: str) -> Iterator[SecretSpan]:
    cues = _find_cues(text.lower().encode(errors="replace"))
    for pattern in (PATTERNS[number] for number in sorted({_CUED[cue][1] for cue, _, _ in cues})):
        for match in _compiled(pattern).finditer(text):
            value, (start, end) = match["value"], match.span("value")
            if text[end : end + 1] not in ("@", '"', "'"):
                value = value.rstrip(".,;:)*")
            if value and (certainty := pattern.judge(value, match)):
                yield SecretSpan(start, start + len(value), pattern.kind, certainty)
