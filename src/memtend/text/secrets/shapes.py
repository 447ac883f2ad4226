"""What a value's own spelling says: random, a stand-in, or an ordinary word."""

import re
from itertools import pairwise

from memtend.text.secrets.word_lists import WORDS
from memtend.text.token_forms import Certainty

_STAND_IN = re.compile(
    r"redacted|example|placeholder|x{4}|\*{3}|•|\.{3}|…|^\W*(?:your|insert|replace)(?![a-z0-9])|[-_]here$"
    r"|^your[a-z_]*$|^\$[({]|^\$[a-z_]+$|^\$(?-i:[A-Z][A-Z0-9_]+)$|^\$env:|^<[a-z]|^\[[a-z_ -]*\]?$"
    r"|^\{[{a-z_ ]*\}*$"
    r"|^\{\{|^#\{|^%\(?[a-z_]+(?:%|\)s)?$",
    re.IGNORECASE,
)
# Code, a path, or the name of the place where the real value is kept.
_REFERENCE = re.compile(
    r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]*[A-Z][A-Z0-9]*)+$|[A-Za-z_][A-Za-z_.:]*[(\[<](?:[A-Za-z_.]*[)\]>]*$|['\"])"
    r"|[a-z_]+(?:\.[A-Za-z_]+)+[!?]?$|[~.]{0,2}/[a-z._-]+(?:/|$)|[a-z_.-]+/[a-z_./-]+$|[a-z]+://"
    r"|(?:arn|vault|env):|--[a-z]|[a-z]+[_.][\w.]+[(\[]|[a-z_]+(?:\.[a-z_]+)+\.\w+$|_[A-Za-z_]+$"
)
_NAMES_A_SECRET = re.compile(
    r"[a-z_-]*(?:pass(?:word|wd)?|pwd|_pw|secret|token|key|hash)s?[a-z_-]*", re.IGNORECASE
)
_TECHNICAL = re.compile(
    r"(?:argon2|sha-?\d|md5|base(?:32|58|64)|pbkdf2|aes-?\d|utf-?8|oauth2|[hre]s256|[12]fa|1password)"
    r"(?:id|\d*)(?:-[\w-]+)?"
    r"|\d+\+?-?(?:char|digit|bit|byte|day|word)[a-z]*|v?\d+(?:[.-]\d+)+",
    re.IGNORECASE,
)
_DESCRIPTIONS = frozenset(WORDS["descriptions"] + WORDS["managers"])
_ADJECTIVE = re.compile(
    r"[a-z-]*(?:ed|ing|ly|[ai]ble|ive|ous|less|ful|[ae]nt|al|ary|ory|ic|[ts]ion|en|where)"
    r"|(?:case|write|read|one|per|auto|non)-[a-z]+",
    re.IGNORECASE,
)
# Random, and yet as a rule made to be shown.
_PUBLIC = re.compile(
    r"0x[0-9a-fA-F]{40}"  # an account or a contract
    r"|(?:pk|pub|public)[_.-].+|(?:age1|ssh-|AAAA[BCE]|did:).+"  # a public key
)
# Written as addresses, hashes and ids are, but some keys are too.
_ID = re.compile(
    r"0x[0-9a-fA-F]+|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"  # a hash, a UUID
    r"|[0-9a-fA-F]{16}|[0-9a-fA-F]{40}|[0-9a-fA-F]{64}"  # a fingerprint, a commit, a checksum
    r"|(?:[^\W_0OIl]{43,44}|[13Tr][^\W_0OIl]{32,33}|Qm[^\W_0OIl]{44})"  # base 58
    r"|[a-z]{2,10}1[02-9ac-hj-np-z]{38,}|[CG][A-Z2-7]{55}|baf[a-z2-7]{50,}"  # Bech32, base 32
)
# A name with parts, such as prod-db-v2, NIST-800-63B, notes2.txt, db1:5432 or ops@example.org.
_COMPOUND = re.compile(
    r"[a-z0-9]+(?:[-_./:=]+[a-z0-9]+)+|[A-Z0-9]+(?:[-_./:=][A-Z0-9]+)+|\S+\.[a-z]{2,4}|#\d+"
)
_SYMBOL = re.compile(r"[!@#$%^&*+?~]")
_ALPHANUMERIC = re.compile(r"[A-Za-z0-9]+")
_WORDS = re.compile(r"[^\W\d_]+(?:[-_ .'/][^\W\d_]+)*")
_NAME_PART = re.compile(r"[A-Z]?[a-z]{3,}")
_PLAIN_CHUNK = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+(?:T\d+Z?)?")
_HEX = re.compile(r"[0-9a-fA-F-]+")


def is_stand_in(value: str) -> bool:
    """Whether it only shows where a secret would go, or where one is kept."""
    return bool(_STAND_IN.search(value) or _REFERENCE.match(value) or _TECHNICAL.fullmatch(value))


def _looks_random(chunk: str) -> bool:
    """Names in camel case change between digits, capitals and small letters less often than chance does."""
    if _PLAIN_CHUNK.fullmatch(chunk):
        return False
    if not chunk.islower() and sum(map(len, _NAME_PART.findall(chunk))) >= 0.8 * len(chunk):
        return False
    classes = [character.isdigit() + 2 * character.isupper() for character in chunk]
    changes = sum(a != b and (a, b) != (2, 0) for a, b in pairwise(classes))
    return changes >= 3 and changes * (7 if 1 in classes else 4.5) >= len(chunk)


def is_random(value: str, length: int) -> bool:
    """Whether about `length` of its characters look drawn by chance."""
    chunks = _ALPHANUMERIC.findall(value[:400])
    return sum(len(chunk) for chunk in chunks if _looks_random(chunk)) >= length


def is_hex(value: str) -> bool:
    """Hashes and UUIDs are random too, and mostly harmless."""
    return bool(_HEX.fullmatch(value))


def is_words(value: str) -> bool:
    return bool(_WORDS.fullmatch(value))


def is_default(value: str) -> bool:
    return value in WORDS["defaults"]


def _is_description(value: str) -> bool:
    return bool(
        value.lower() in _DESCRIPTIONS or _ADJECTIVE.fullmatch(value) or _NAMES_A_SECRET.fullmatch(value)
    )


def looks_like_password(value: str) -> bool:
    """Whether it is spelled as passwords are, and as words, numbers and names of things are not."""
    if len(value) < 6 or " " in value or not any(map(str.isalpha, value)) or is_stand_in(value):
        return False
    if is_words(value) or "/" in value or "\\" in value:
        return is_random(value, 8)
    if _COMPOUND.fullmatch(value):
        return is_random(value, 6)
    parts = re.split(r"[-_]", value)
    is_about_one = len(parts) > 1 and (parts[0].lower() in WORDS["managers"] or parts[-1].endswith("ed"))
    return is_random(value, 6) or (
        not is_about_one and bool(re.search(r"\d", value) or _SYMBOL.search(value))
    )


def is_strong_password(value: str) -> bool:
    """Whether it looks like a password even where little says that it is one."""
    if not looks_like_password(value) or is_hex(value) or _ID.fullmatch(value) or _COMPOUND.fullmatch(value):
        return False
    return is_random(value, 6) or bool(_SYMBOL.search(value) and re.search(r"[\dA-Z]", value[1:]))


def judge_password(value: str, *, set_apart: bool, assigned: bool = False) -> Certainty | None:
    """How sure it is that a labelled value is the password, if it may be.

    `set_apart`: it is quoted or ends its clause, so even a plain word may be meant.
    `assigned`: it stands where a program would read it, so a plain word is meant.
    """
    words = value.lower().split()
    is_sentence = len(words) > 6 or (len(words) > 1 and any(w in WORDS["sentence_words"] for w in words))
    if len(value) < 4 or is_sentence or is_stand_in(value):
        return None
    if is_default(value):
        return "certain"
    if not is_words(value):
        possible = any(map(str.isalnum, value)) and (set_apart or len(value) >= 6)
    else:
        is_phrase = value.count("-") >= 3 and not _NAMES_A_SECRET.fullmatch(value)
        is_word = set_apart and value.isascii() and not _is_description(value)
        possible = is_word or is_phrase or is_random(value, 8)
    if not possible:
        return None
    parts = re.split(r"[-_./: ]", value.lower())
    names_a_place = len(words) > 1 or any(part in WORDS["managers"] for part in parts)
    certain = (
        looks_like_password(value) or (set_apart and value.isdigit()) or (assigned and not names_a_place)
    )
    return "certain" if certain and not _PUBLIC.fullmatch(value) else "guess"


def judge_key(value: str, *, plainly_labelled: bool) -> Certainty:
    """How sure it is that a value which could be a key is one."""
    is_id = _PUBLIC.fullmatch(value) or (not plainly_labelled and _ID.fullmatch(value))
    return "guess" if is_id or not (is_random(value, 10) or is_hex(value)) else "certain"


def could_be_key(value: str) -> bool:
    if len(value) < 12 or " " in value or is_stand_in(value):
        return False
    unbroken = len(value) >= 16 and value.isascii() and value.isalnum()
    return is_random(value, 10) or (unbroken and 3 <= sum(map(str.isdigit, value)) < len(value))


def is_distinctive(secret: str) -> bool:
    """Whether it is the secret wherever it stands in the memory that labels it, unlike a word or a number."""
    if secret.isdigit() or is_words(secret):
        return len(secret) >= 16 or is_random(secret, 8)
    return len(secret) >= 7


def is_unique(secret: str) -> bool:
    """Whether it is the secret in other memories too. A name with a year, say, may be a user's name there."""
    return is_strong_password(secret) or (len(secret) >= 16 and is_random(secret, 8)) or len(secret) >= 20


def mixes_letters_and_digits(value: str) -> bool:
    """Whether a value could pass for a secret where its label stands some way off."""
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return mixed and len(value.split()) == 1 and not value.endswith(":") and is_distinctive(value)
