"""What a value's own spelling says: random, a stand-in, or an ordinary word."""

import re
from itertools import pairwise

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
    r"|(?:arn|vault|env):|--[a-z]"
)
_NAMES_A_SECRET = re.compile(
    r"[a-z_-]*(?:pass(?:word|wd)?|pwd|secret|token|key|hash)s?[a-z_-]*", re.IGNORECASE
)
_TECHNICAL = re.compile(
    r"(?:argon2|sha-?\d|md5|base(?:32|58|64)|pbkdf2|aes-?\d|utf-?8|oauth2|[hre]s256|[12]fa|1password)"
    r"(?:id|\d*)(?:-[\w-]+)?"
    r"|\d+\+?-?(?:char|digit|bit|byte|day|word)[a-z]*|v?\d+(?:[.-]\d+)+",
    re.IGNORECASE,
)
_WELL_KNOWN = re.compile(
    r"admin|administrator|changeit|changeme|guest|letmein|minioadmin|mysql|postgres|qwerty|root|toor"
    r"|(?:my|super|top)secret(?:password)?"
)
# What people say about a password, as opposed to what it is.
_DESCRIPTION = re.compile(
    r"[a-z-]*(?:ed|ing|ly|[ai]ble|ive|ous|less|ful|[ae]nt|al|ary|ory|ic|[ts]ion|en|where)"
    r"|true|false|null|none|nil|undefined|str|string|text|bytes|bool|boolean|number|varchar|secretstr|value"
    r"|field"
    r"|empty|blank|unset|reset|sent|kept|lost|gone|wrong|right|(?:in)?correct|(?:in)?valid|weak|strong|long"
    r"|short"
    r"|(?:in)?secure|(?:un)?safe|private|same|unique|random|(?:un)?known|shown|fine|okay|good|here|there"
    r"|below|above"
    r"|default|plain|plaintext|cleartext|bcrypt|scrypt|vault|keychain|keyring|keepass|lastpass|stale|that"
    r"|this|what"
    r"|enough|simple|complex|easy|hard|ready|done|todo|input|prompt|user|username|email|login|only|also"
    r"|never|always"
    r"|still|just|from|with|auto|read|held|left|minimum|maximum|(?:case|write|read|one|per|auto|non)-[a-z]+",
    re.IGNORECASE,
)
_ALPHANUMERIC = re.compile(r"[A-Za-z0-9]+")
_WORDS = re.compile(r"[^\W\d_]+(?:[-_ .'/][^\W\d_]+)*")
_NAME_PART = re.compile(r"[A-Z]?[a-z]{3,}")
_PLAIN_CHUNK = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+(?:T\d+Z?)?")
_HEX = re.compile(r"[0-9a-fA-F-]+")


def is_stand_in(value: str) -> bool:
    """Whether it only shows where a secret would go, or where one is kept."""
    return bool(_STAND_IN.search(value) or _REFERENCE.match(value) or _TECHNICAL.fullmatch(value))


def _is_jumbled(chunk: str) -> bool:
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
    return sum(len(chunk) for chunk in chunks if _is_jumbled(chunk)) >= length


def is_hex(value: str) -> bool:
    """Hashes and UUIDs are random too, and mostly harmless."""
    return bool(_HEX.fullmatch(value))


def is_words(value: str) -> bool:
    return bool(_WORDS.fullmatch(value))


def could_be_password(value: str, *, set_apart: bool) -> bool:
    """`set_apart`: it is quoted, assigned or ends its clause, so even a plain word may be meant."""
    if len(value) < 4 or is_stand_in(value):
        return False
    if _WELL_KNOWN.fullmatch(value):
        return True
    if value.isdigit():
        return set_apart or len(value) >= 6
    if not is_words(value):
        return any(map(str.isalnum, value)) and (set_apart or len(value) >= 6)
    if is_random(value, 8) or (value.count("-") >= 3 and not _NAMES_A_SECRET.fullmatch(value)):
        return True
    described = _DESCRIPTION.fullmatch(value) or _NAMES_A_SECRET.fullmatch(value)
    return set_apart and value.isascii() and not described


def could_be_key(value: str) -> bool:
    if len(value) < 12 or " " in value or is_stand_in(value):
        return False
    unbroken = len(value) >= 16 and value.isascii() and value.isalnum()
    return is_random(value, 10) or (unbroken and 3 <= sum(map(str.isdigit, value)) < len(value))


def is_distinctive(secret: str) -> bool:
    """Whether it can be nothing but the secret, wherever it stands."""
    if secret.isdigit() or is_words(secret):
        return len(secret) >= 16 or is_random(secret, 8)
    return len(secret) >= 7


def is_unmistakable(value: str) -> bool:
    """Whether a value could pass for a secret where its label stands some way off."""
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return mixed and len(value.split()) == 1 and not value.endswith(":") and is_distinctive(value)
