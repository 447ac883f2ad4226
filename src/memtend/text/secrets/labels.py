"""Credentials that are told by what stands before them: a name, a flag, a URL's user."""

import re
from collections.abc import Iterator

from memtend.text.secrets.shapes import (
    could_be_key,
    could_be_password,
    is_stand_in,
    is_unmistakable,
    is_words,
)
from memtend.text.sieve import cues
from memtend.text.token_forms import Span

# Every label holds one of these.
CUES = cues(
    "pass,pw,secret,token,key,cred,auth,bearer,pin ,pin:,pin=,login,://,curl ,mysql,sig=,cookie:,"
    "contrase,senha,ароль,密码,密碼,密钥,パスワード,비밀번호"
)

_PASSWORD = (
    r"pass(?:word|wd|phrase|code|wort)|(?<=[a-z][_-])pass|(?<![a-z])pwd?|(?<![a-z])(?-i:PIN)(?: code)?"
    r"|mot de passe|contraseña|senha|пароль|密码|密碼|パスワード|비밀번호"
)
_KEY = (
    r"(?:api|access|secret|private|licen[cs]e|auth|encryption|signing|master|account|app|admin|service"
    r"|subscription)"
    r"[ _-]?key(?:_base)?|(?-i:(?<!PUBLIC)(?<!PUBLISHABLE)(?<!CACHE)(?<!IDEMPOTENCY)_KEY)"
    r"|secret|(?<!page.)(?<!page)(?<!next.)(?<!next)token|credentials?|密钥"
)
_NAME = rf"(?:(?P<password>{_PASSWORD})|{_KEY})"
_DECORATION = r"[\"'`*\\]{0,4}"
_WHOSE = r"(?: \([^()\n]{1,40}\)| (?:for|of|to|on|in|at)(?: [^\s,;:=]{1,40}(?<!\.)){1,6}?)?"
_VERB = (
    r" (?:(?:is|was|has been) )?(?:now |still |currently )?(?:(?:set|changed|reset|rotated|updated) to"
    r"|(?:is|was|ist|est|es|é)(?: now| still| currently| just)?):? +| ?(?:是|为|為|は|는) ?:?"
)
_LABEL = re.compile(
    rf"{_NAME}(?:{_DECORATION}{_WHOSE}"
    rf"(?:(?P<sign> {{0,8}}(?::=|=>|[:：]|=(?!=))(?:\*\*(?=\s))?[ \t]{{0,8}}| \| )"
    rf"(?P<below>\r?\n\s{{0,12}}(?:[-*] )?)?|(?P<verb>{_VERB}))"
    r"|(?P<bare> ))",
    re.IGNORECASE,
)
_NAME_CORE = re.compile(
    r"(?=[pPsStTkKcCпП密パ비])(?i:pass|pw|pin\b|se[cn]|token|key|cred|contras|пар|[密パ비])"
)
_BEFORE_CORE = len("subscription ")
_FIELD = re.compile(rf"(?:{_NAME}|^pass|authorization)s?$", re.IGNORECASE)
_VALUE = re.compile(
    r"(?:\*\*)?(?:(?P<quote>\\?[\"'`])(?P<quoted>[^\s\"'`][^\n]{0,300}?)(?P=quote)"
    r"|[“‘「](?P<curly>[^\n”’」]{1,300})[”’」]"
    r"|(?P<plain>(?:(?!\\[nrt\"]|[&;,]\w{1,30}[= ]|, )[^\s\"'`\u3000-\u9fff\uff00-\uffef]){1,2000}+))"
)
_CLAUSE_END = re.compile(r"[.,;!]?(?:[ \t]*(?:$|\r?\n)|[\"'`)]|\\n)|[.;,] | [(|]|[。，]")
_IN_PLACE = {
    "password in a URL": re.compile(r"://[^\s:/@\"'`]{0,100}+:([^\s/\"'`]{1,200})@(?=[\w\[$<{])"),
    "password": re.compile(
        r"(?:curl [^\n]{0,200}?(?:-u|--user) ?[\"']?[\w.@-]{1,60}:|sshpass -p ?[\"']?"
        r"|mysql(?:dump)? [^\n]{0,100}?(?<= )-p[\"']?)"
        r"([^\s\"'`\\]{1,200})"
    ),
    "chosen password": re.compile(
        r"\b(?:(?:changed|reset|set|rotated|updated) (?:[\w'-]{1,30} ){0,3}password to "
        r"|use[sd]? (?=\S{1,70} as (?:[\w'-]{1,30} ){0,3}password\b))[\"'`]?"
        r"(?=[^\s/]{0,60}\d)(?=[^\s/]{0,60}[a-z])([^\s\"'`/\\]{7,60}[^\s\"'`/\\.,;)])(?![\w/])",
        re.IGNORECASE,
    ),
    # "The Datadog key is …": a capital after an article names a provider, unless it names a kind of key.
    "API key": re.compile(
        r"(?:\b(?i:the|our|my|their|his|her)|'s) (?:[a-z]{1,12} )?"
        r"(?!(?i:public|primary|cache|redis|idempotency|partition|object|ssh|gpg|pgp|host|site|project)\b)"
        r"[A-Z][A-Za-z]{2,30} key(?: is|:) [`\"']?([A-Za-z0-9]{32,100})(?![\w/.:=-]\w)"
    ),
    "session cookie": re.compile(r"(?i)\bcookie: [^\n]{0,200}?\b\w{0,20}sess\w{0,10}=([\w.%-]{20,400})"),
    "login": re.compile(
        r"(?:login|credentials?|creds)(?: for(?: [\w.-]{1,30}){1,4}?)?"
        r"(?: is| are|:|:\*\*) `?[\w.@-]{1,60}`?(?: / |[/:])`?"
        r"(?=[^\s/]{0,60}[\d!@#$%])([^\s\"'`/\\]{5,200}[^\s\"'`/\\.,;)])(?![\w/])",
        re.IGNORECASE,
    ),
    "access token": re.compile(
        r"(?:\b[Bb]earer |[Aa]uthorization\W{1,6}(?:Basic|Token) |[?&]sig=)([\w.~+/%=-]{11,}[\w=])", re.ASCII
    ),
}
_IN_PLACE_CUES = {
    "password in a URL": cues("://"),
    "password": cues("curl ,sshpass,mysql"),
    "chosen password": cues("password"),
    "API key": cues(" key"),
    "session cookie": cues("cookie: "),
    "login": cues("login,cred"),
    "access token": cues("bearer ,authorization,sig="),
}
_KEYS_IN_PLACE = ("access token", "API key")
_TABLE = re.compile(r"^ *+\|(.*+)\n *+\|[ :|-]++\r?\n((?: *+\|.*+\n?)++)", re.MULTILINE)
_ROW = re.compile(r"\|(.*)")
_CELL = re.compile(r"([^|]*+)(?:\||$)")
_GENERIC_PASSWORD = re.compile(r"pass(?:word|wd)?|pwd?|secret|token|\d{1,5}", re.IGNORECASE)
_LONGEST_PHRASE = 6


def names_credential(field: object) -> bool:
    return isinstance(field, str) and bool(_FIELD.search(field[-40:]))


def kind_of_field(field: str, value: str) -> str | None:
    """The kind of secret that a record holds in this field, if it holds one."""
    name = _FIELD.search(field[-40:])
    if name is None:
        return None
    if name["password"] or field.lower() == "pass":
        return "password" if _is_password(value, set_apart=True) else None
    return _kind_of_key(name[0], value, assigned=True)


def _labels(text: str) -> Iterator[re.Match[str]]:
    """The whole pattern is slow to slide over a text, so it is tried only where a name may start."""
    tried = 0
    for core in _NAME_CORE.finditer(text):
        for start in range(max(core.start() - _BEFORE_CORE, tried), core.start() + 1):
            tried = start + 1
            if label := _LABEL.match(text, start):
                tried = label.end()
                yield label
                break


def labelled_secrets(text: str) -> Iterator[Span]:
    lowered = text.lower()
    for label in _labels(text):
        if (value := _VALUE.match(text, label.end())) and (span := _judged(text, label, value)):
            yield span
    if "|" in text:
        yield from _in_tables(text)
    for kind, pattern in _IN_PLACE.items():
        for match in pattern.finditer(text) if any(cue in lowered for cue in _IN_PLACE_CUES[kind]) else ():
            if could_be_key(match[1]) if kind in _KEYS_IN_PLACE else _is_given_password(match[1]):
                yield Span(*match.span(1), kind)


def _in_tables(text: str) -> Iterator[Span]:
    """The cells under a Markdown table's header that names a credential."""
    for table in _TABLE.finditer(text):
        fields = [name.strip(" *`") for name in table[1].split("|")]
        for row in _ROW.finditer(text, *table.span(2)):
            for field, cell in zip(fields, _CELL.finditer(text, *row.span(1)), strict=False):
                value = cell[1].strip(" `")
                if is_unmistakable(value) and (kind := kind_of_field(field, value)):
                    start = cell.start() + cell[1].index(value)
                    yield Span(start, start + len(value), kind)


def is_labelled(before: str, value: str, after: str) -> bool:
    """Whether the words around a value put it where a credential goes."""
    text, start = before + value + after, len(before)
    gaps = (before[label.end() :] for label in _LABEL.finditer(text) if label.end() <= start)
    return any(not gap.strip("\"'`*\\“‘「") for gap in gaps) or any(
        match.start(1) == start for pattern in _IN_PLACE.values() for match in pattern.finditer(text)
    )


def _is_given_password(value: str) -> bool:
    return not (is_stand_in(value) or _GENERIC_PASSWORD.fullmatch(value) or len(value) < 3)


def _is_password(value: str, *, set_apart: bool) -> bool:
    if " " in value and (value.count(" ") >= _LONGEST_PHRASE or _reads_as_prose(value)):
        return False
    return could_be_password(value, set_apart=set_apart)


def _reads_as_prose(value: str) -> bool:
    return not {"in", "the", "is", "see", "ask", "not", "from", "must", "at", "to"}.isdisjoint(
        value.lower().split()
    )


def _kind_of_key(name: str, value: str, *, assigned: bool) -> str | None:
    name = name.lower()
    chosen = assigned and len(value) >= 8 and " " not in value and not (value.isdigit() or is_words(value))
    if could_be_key(value) or ("secret" in name and chosen and not is_stand_in(value)):
        return "token" if "token" in name else "secret key" if "secret" in name else "API key"
    return None


def _judged(text: str, label: re.Match[str], found: re.Match[str]) -> Span | None:
    part = next(name for name in ("quoted", "curly", "plain") if found[name])
    value, start, quoted = found[part], found.start(part), part != "plain"
    if is_stand_in(value) or (label["below"] and not _is_alone_on_its_line(found, value)):
        return None
    assigned = label["sign"] == "=" or (quoted and bool(label["sign"]))
    if not quoted:
        value = value.rstrip(".,;:)]}*|>")
        if is_words(value.rstrip("!?")) and _is_remark(value):
            return None
    end = start + len(value)
    if not label["password"]:
        kind = _kind_of_key(label[0], value, assigned=assigned)
    elif label["bare"]:
        flag = text.endswith("--", 0, label.start())
        mixed = (
            any(map(str.isdigit, value)) and not value.isdigit() and "/" not in value and value[0].isalnum()
        )
        given = flag or mixed or (quoted and text.endswith(("with ", "and "), 0, label.start()))
        kind = "password" if given and _is_password(value, set_apart=flag or quoted) else None
    else:
        set_apart = quoted or assigned or (label["sign"] != " | " and bool(_CLAUSE_END.match(text, end)))
        kind = "password" if _is_password(value, set_apart=set_apart) else None
    return Span(start, end, kind) if kind else None


def _is_alone_on_its_line(found: re.Match[str], value: str) -> bool:
    ends_line = found.string[found.end() : found.end() + 1] in "\r\n"
    return ends_line and is_unmistakable(value)


def _is_remark(value: str) -> bool:
    """ "The password is wrong!" ends in a mark that is no part of a password."""
    return value[-1] in "!?" and not could_be_password(value.rstrip("!?"), set_apart=True)
