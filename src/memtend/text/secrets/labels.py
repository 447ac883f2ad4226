"""Credentials that are told by a label: a name such as "password" before, after or above the value."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from memtend.text.secrets import shapes
from memtend.text.secrets.word_lists import WORDS, either
from memtend.text.token_forms import Certainty, SecretSpan

NAMES = (*WORDS["passwords"], *WORDS["short_passwords"], "pass", *WORDS["keys"])
_INITIALS = "".join({case for name in NAMES for case in (name[0], name[0].upper())})
_NAME = re.compile(
    rf"(?=[{_INITIALS}](?i:[{''.join({name[1] for name in NAMES})}]))"  # far quicker to rule out
    rf"(?i:(?P<name>{either(NAMES)})(?:(?<=key)_base|(?<=pin) code|(?<=credential)s)?)"
)
_WORD_BEFORE = re.compile(r"([A-Z]?[a-z0-9]+|[A-Z0-9]+|)([ _-]?)\Z")
_DECORATION = r"[\"'`*\\]{0,4}"
_WHOSE = r"(?: \([^()\n]{1,40}\)| (?:for|of|to|on|in|at)(?: [^\s,;:=]{1,40}(?<!\.)){1,6}?)?"
_VERB = (
    r" (?:(?:is|was|has been) )?(?:now |still |currently )?(?:(?:set|changed|reset|rotated|updated) to"
    r"|(?:is|was|ist|est|es|é)(?: now| still| currently| just)?):? +| ?(?:是|为|為|は|는) ?:?"
)
# {"name": "password", "value": "X"}, also as YAML or as a title with its details.
_NEXT_FIELD = r"\??(?:,|\r?\n)\s{0,24}[\"'\\]{0,2}"
_VALUE_FIELD = rf"(?:{either(WORDS['value_fields'])})[\"'\\]{{0,2}} ?: ?"
_AFTER_VALUE_FIELD = re.compile(rf"(?i)\"{_VALUE_FIELD}\"?\Z")
_TO_VALUE = re.compile(
    rf"{_DECORATION}{_WHOSE}"
    rf"(?:(?P<sign> {{0,8}}(?::=|=>|[:：]|=(?!=))(?:\*\*(?=\s))?[ \t]{{0,8}}|(?P<beside> \| | ?(?:→|->) ?)"
    rf"|{_NEXT_FIELD}{_VALUE_FIELD})"
    rf"(?P<below>\r?\n\s{{0,12}}(?:[-*>] )?)?|(?P<verb>{_VERB}))"
    r"|(?P<bare> )",
    re.IGNORECASE,
)
_VALUE = re.compile(
    r"(?:\*\*)?(?:(?P<quote>\\?[\"'`])(?P<quoted>[^\s\"'`][^\n]{0,300}?)(?P=quote)"
    r"|[“‘「](?P<curly>[^\n”’」]{1,300})[”’」]"
    r"|(?P<plain>(?:(?!\\[nrt\"]|[&;,]\w{1,30}[= ]|, )[^\s\"'`\u3000-\u9fff\uff00-\uffef]){1,2000}+))"
)
_CLAUSE_END = re.compile(r"[.,;!]?(?:[ \t]*(?:$|\r?\n)|[\"'`)]|\\n)|[.;,] | [(|]|[。，]")
# "X is the root password", "use X as the API key", "X (admin password)".
_FROM_VALUE = re.compile(
    r"(?:(?: works| serves)? (?P<verb>is|was|as|for)(?: now| still| also)? "
    r"(?:the|my|our|your|their|his|her|its|[\w-]{1,30}'s) | \(| = (?:the )?)"
    r"(?:(?!(?:of|for|with|to|in|on|that|and|or|no)\b)[\w'.-]{1,30} ){0,4}\Z"
)
_LAST_VALUE = re.compile(
    r"(?<![^\s(])(?P<quote>[\"'`“]|\*\*)?(?P<value>(?(quote)[^\n\"'`“”]|[^\s\"'`“”]){4,200}?)[\"'`”*]{0,2}\Z"
)
_NAME_END = re.compile(rf"{_CLAUSE_END.pattern}| (?:for|of|to|on|in|at|now|and|but|until|since|when|[-–—])\s")
_OPTION = re.compile(r"(?<![^\s`\"'])--?(?!ask-|no-)(?:\w{1,20}-){0,3}\w{0,12}\Z")
_NEAR_ACCOUNT = re.compile(
    rf"(?<![a-z])(?:{either(WORDS['accounts'])}[*`\"']{{0,2}} ?[:=]"
    rf"|{either(WORDS['user_fields'])} \S{{1,40}} (?:/ )?pass)"
    r"|(?:\w@[\w.-]{1,60}|\d\.\d+\.\d+\.\d+)\W{1,3}pass",
    re.IGNORECASE,
)
_NO_PASSWORD = re.compile(r"\.|[a-z]{3}[A-Z][a-z]")  # a version, or a name in code
_NEAR_RESULTS = re.compile(r"(?i)\b(?:fail|skip)")
BLOCK = re.compile(r"\s{0,12}(?:```|~~~)|(?: {4}|\t|> ?)[ \t]*\S+\s*\Z")
_TO_BLOCK = re.compile(
    r"(?P<rest>[^\n]{0,100}+)\n(?:[ \t\r]*+\n){0,2}"
    r"(?:[ \t>]*+(?:```|~~~)[^\n]{0,30}\n(?P<fenced>(?:[^\n]{0,2000}+\n){1,4}?)[ \t>]*+(?:```|~~~)"
    r"|(?: {4}|\t|> ?)(?P<indented>[ \t]*+\S++(?<![:,]))[ \t\r]*+(?:\n[ \t\r]*+(?:\n|\Z)|\Z))"
)
_ENDS_LABEL = re.compile(rf"(?i){_DECORATION}{_WHOSE}(?: is| are)?(?: below| here| as follows)?[\s:：*.]*")
_ENDS_TITLE = re.compile(rf"(?i)s?(?:[-_/ ]\d{{1,4}})?{_DECORATION}{_WHOSE}[\s:：*?]*")
_LONGEST_TITLE = 100
_INDENTED = r"(?:[ \t\r]*+\n)?{indent}[ \t]++(?P<line>[^\n]*+)\n?"
_BULLET = re.compile(
    r"(?:[-*+•]|\d{1,3}[.)]) +(?P<whose>[^:\n]{1,40}: +)?[`\"'*]{0,2}(?P<value>[^\s`\"']+?)[`\"'*]{0,2}"
    r"(?: \([^\n]*\))?\.?\s*"
)
_BLOCK_LINE = re.compile(r"^[ \t>]*+(?:[\w.@-]{1,60}(?: / |:(?!/)))?(\S++)[ \t\r]*+$", re.MULTILINE)
_TABLE = re.compile(r"^ *+\|(.*+)\n *+\|[ :|-]++\r?\n((?: *+\|.*+\n?)++)", re.MULTILINE)
_ROW = re.compile(r"\|(.*)")
_CELL = re.compile(r"([^|]*+)(?:\||$)")
_REACH = 120


class _Label(NamedTuple):
    """`says` is how plainly it names a credential. "pass" and "token" have other meanings too."""

    kind: str
    says: Literal["plainly", "vaguely", "otherwise"]

    def judge(self, value: str, *, set_apart: bool, assigned: bool = False) -> Certainty | None:
        if self.kind != "password":
            certainty = self._judge_key(value, set_apart=set_apart, assigned=assigned)
        elif self.says == "plainly":
            certainty = shapes.judge_password(value, set_apart=set_apart, assigned=assigned)
        elif shapes.is_strong_password(value):
            certainty = "certain"
        else:
            looks_so = (
                shapes.looks_like_password(value)
                and not shapes.is_hex(value)
                and not _NO_PASSWORD.search(value)
            )
            looks_so = looks_so or (
                assigned and value.isalpha() and bool(shapes.judge_password(value, set_apart=True))
            )
            certainty = "guess" if self.says == "vaguely" and (looks_so or shapes.is_default(value)) else None
        return "guess" if certainty and self.says == "otherwise" else certainty

    def _judge_key(self, value: str, *, set_apart: bool, assigned: bool) -> Certainty | None:
        if shapes.could_be_key(value):
            return shapes.judge_key(value, plainly_labelled=self.says == "plainly")
        is_chosen = len(value) >= 8 and " " not in value and not (value.isdigit() or shapes.is_words(value))
        if self.kind == "secret key" and assigned and is_chosen:
            return shapes.judge_password(value, set_apart=set_apart)
        return None


def _label(name: re.Match[str]) -> _Label | None:
    """What a name means, given the word before it."""
    text, start, word = name.string, name.start(), name["name"].lower()
    if word in WORDS["passwords"]:
        return _Label("password", "plainly")
    is_inside_word = text[start - 1 : start].isalpha() and text[start - 1].isascii()
    if word in WORDS["short_passwords"]:
        return (
            None
            if is_inside_word or (word == "pin" and name["name"] != "PIN")
            else _Label("password", "plainly")
        )
    found = _WORD_BEFORE.search(text, max(start - 20, 0), start)
    before, joint = (found[1].lower(), found[2]) if found else ("", "")
    if word == "pass":
        if before in WORDS["other_passes"]:
            return _Label("password", "otherwise")
        if is_inside_word and before not in WORDS["accounts"] and name[0] != "Pass":
            return None
        line = text[max(start - _REACH, 0) : start].rpartition("\n\n")[2] + text[start : start + 40]
        is_plain = (before and joint == "_") or is_inside_word or before in WORDS["accounts"]
        is_plain = is_plain or _NEAR_ACCOUNT.search(line)
        if not is_plain and text.startswith("PASS: ", start):  # as test runners write
            return _Label("password", "otherwise")
        return _Label("password", "plainly" if is_plain and not _NEAR_RESULTS.search(line) else "vaguely")
    is_plain = before.endswith(WORDS["secret_kinds"])
    is_key = is_plain or before.endswith(WORDS["open_kinds"]) or (joint == "_" and name["name"] == "KEY")
    if before in WORDS["other_kinds"] or (word == "key" and not is_key):
        return None
    kind = "token" if word == "token" else "secret key" if "secret" in (word, before) else "API key"
    # An environment variable's token or secret is one, whatever it is called.
    if before not in WORDS["public_kinds"]:
        is_variable = joint == "_" and name["name"] in ("TOKEN", "SECRET")
        return _Label(kind, "plainly" if is_plain or is_variable else "vaguely")
    return _Label(kind, "otherwise")


@lru_cache(maxsize=4096)
def _label_of_field(field: str) -> _Label | None:
    if field.lower() == "pass":
        return _Label("password", "plainly")
    if field.lower().endswith("authorization"):
        return _Label("API key", "plainly")
    names = (name for name in _NAME.finditer(field) if field[name.end() :] in ("", "s", "S"))
    return next(map(_label, names), None)


def names_credential(field: object) -> bool:
    return isinstance(field, str) and _label_of_field(field[-40:]) is not None


def label_in_title(title: str) -> str:
    """A title or key up to the credential that it names, as in "Password for the wifi", or else nothing."""
    if len(title) > _LONGEST_TITLE or not title.strip("0123456789abcdef-") or not _NAME.search(title):
        return ""
    if any(word in WORDS["actions"] for word in title.lower().split()[:1] if word != "test"):
        return ""
    names = (name for name in _NAME.finditer(title) if _ENDS_TITLE.fullmatch(title, name.end()))
    return next(filter(names_credential, (title[: name.end()] for name in names)), "")


def secret_in_field(field: str, value: str, *, assigned: bool = True) -> Iterator[SecretSpan]:
    """The whole of a field's value, if its name makes it a secret."""
    label = _label_of_field(field[-40:])
    if label and (certainty := label.judge(value, set_apart=True, assigned=assigned)):
        yield SecretSpan(0, len(value), label.kind, certainty)


def named_secrets(text: str) -> Iterator[SecretSpan]:
    for name in _NAME.finditer(text):
        is_cut_short = text[name.end() : name.end() + 2].isalpha() and text[name.end()].isascii()
        if not is_cut_short and (label := _label(name)):
            yield from _after(name, label)
            yield from _before(name, label)
            yield from _below(name, label)
            yield from _in_bullets(name, label)
    if "|" in text:
        yield from _in_tables(text)


def secrets_below(line: str, block: str) -> Iterator[SecretSpan]:
    """Those that a line labels in the code block after it. The spans are of the two together."""
    if _NAME.search(line):
        yield from (span for span in named_secrets(line + block) if span.start >= len(line))


def follows_label(before: str, after: str) -> bool:
    """Whether a value is assigned to a label, or fills a code block whose label is out of sight."""
    if not before.strip(" \t>") and not after.strip() and before:
        return True
    if re.search(r"(?:```|~~~)[^\n]*\n\s*\Z", before) and re.match(r"\s*(?:```|~~~)", after):
        return True
    if _AFTER_VALUE_FIELD.search(before[-40:]) and after[:1] in '",}\r\n':
        return True
    leads = (_TO_VALUE.match(before, name.end()) for name in _NAME.finditer(before) if _label(name))
    return any(lead and not lead["bare"] and not before[lead.end() :].strip("\"'`*\\“‘「") for lead in leads)


def _after(name: re.Match[str], label: _Label) -> Iterator[SecretSpan]:
    text = name.string
    if not (lead := _TO_VALUE.match(text, name.end())) or not (found := _VALUE.match(text, lead.end())):
        return
    part = next(part for part in ("quoted", "curly", "plain") if found[part])
    value, start, quoted = found[part], found.start(part), part != "plain"
    is_alone = text[found.end() : found.end() + 1] in "\r\n" and shapes.mixes_letters_and_digits(value)
    if shapes.is_stand_in(value) or (lead["below"] and not is_alone):
        return
    if not quoted:
        value = value.rstrip(".,;:)]}*|>")
        word = value.rstrip("!?")  # "The password is wrong!"
        if word != value and shapes.is_words(word) and not shapes.judge_password(word, set_apart=True):
            return
    end = start + len(value)
    ends_clause = not lead["beside"] and bool(_CLAUSE_END.match(text, end))
    is_pass = name["name"].lower() == "pass"
    assigned = lead["sign"] == "=" or (quoted and bool(lead["sign"]) and not lead["beside"])
    if lead["bare"]:
        certainty = _judge_after_space(name, label, value, quoted=quoted, ends_clause=ends_clause)
    else:
        set_apart = assigned or ((quoted or ends_clause) and not (is_pass and lead["verb"]))
        is_argument = not quoted and text[end : end + 1] == ")"  # connect(password=value)
        # "--pass=inline", "in each pass: `retries` goes up"
        is_stage = (
            is_pass and label.says != "plainly" and (lead["sign"] != "=" or text[name.start() - 1] == "-")
        )
        certainty = label.judge(
            value, set_apart=set_apart, assigned=assigned and not (is_argument or is_stage)
        )
    is_meant = (
        (assigned and not value.isdigit()) or shapes.is_default(value) or shapes.looks_like_password(value)
    )
    if is_pass and certainty and not is_meant:
        certainty = "guess" if value.isalnum() and (assigned or len(value) >= 6) else None
    if certainty:
        yield SecretSpan(start, end, label.kind, certainty)


def _judge_after_space(
    name: re.Match[str], label: _Label, value: str, *, quoted: bool, ends_clause: bool
) -> Certainty | None:
    """With only a space between them, a value is mostly the next word of a sentence."""
    before = name.string[max(name.start() - _REACH, 0) : name.start()].rpartition("\n")[2]
    is_strong = shapes.is_strong_password(value)
    if value.startswith("-") and not quoted:
        return None
    if option := _OPTION.search(before):
        is_command = " -" in before[: option.start()] or name.string.startswith(
            " -", name.end() + 1 + len(value)
        )
        label = label._replace(says="plainly") if label.says == "vaguely" else label
        assigned = quoted if label.kind == "password" else shapes.looks_like_password(value)
        return label.judge(
            value, set_apart=quoted or ends_clause or is_command or assigned, assigned=assigned
        )
    if label.kind != "password":
        return label.judge(value, set_apart=False)
    if name["name"].lower() == "pass" and not before[-1:].isalpha():  # it may be the verb
        is_given = is_strong and (label.says == "plainly" or (ends_clause and not value.isalnum()))
    else:
        is_mixed = (
            any(map(str.isdigit, value)) and not value.isdigit() and "/" not in value and value[0].isalnum()
        )
        is_given = is_strong or is_mixed or (quoted and before.lower().endswith(("with ", "and ")))
    return label.judge(value, set_apart=quoted) if is_given else None


def _before(name: re.Match[str], label: _Label) -> Iterator[SecretSpan]:
    text = name.string
    if not _NAME_END.match(text, name.end()):
        return
    link = _FROM_VALUE.search(text, max(name.start() - _REACH, 0), name.start())
    if link and (found := _LAST_VALUE.search(text, max(link.start() - 210, 0), link.start())):
        value, is_stated = found["value"], link["verb"] in ("is", "was")
        if link[0].startswith(" (") and text[name.end() : name.end() + 1] != ")":
            return
        # A plain word that is not the subject of its sentence is part of a longer one.
        opens = text[max(found.start() - 2, 0) : found.start()].strip() in ("", ".", "-", ":", "*")
        opens = opens and not (value.istitle() and value.isalpha())
        set_apart = bool(found["quote"] and link["verb"]) or (is_stated and opens and label.says == "plainly")
        certainty = label.judge(value, set_apart=set_apart)
        is_plain = set_apart or shapes.is_strong_password(value) or label.kind != "password"
        if certainty and (is_plain or (link["verb"] and shapes.looks_like_password(value))):
            yield SecretSpan(*found.span("value"), label.kind, certainty if link["verb"] else "guess")


def _below(name: re.Match[str], label: _Label) -> Iterator[SecretSpan]:
    """A value that is alone on its line, in a short code block below the label's line."""
    text = name.string
    if not (block := _TO_BLOCK.match(text, name.end())):
        return
    line = text[max(name.start() - _REACH, 0) : name.start()].rpartition("\n")[2].lower()
    is_label = _ENDS_LABEL.fullmatch(block["rest"]) and not any(
        word in WORDS["actions"] for word in line.split()
    )
    if block["indented"] and (not is_label or line[:1].isspace()):  # the next line of a program
        return
    if name["name"].lower() == "credential":
        label = _Label("password", "plainly")
    part = "fenced" if block["fenced"] else "indented"
    for found in _BLOCK_LINE.finditer(block[part]):
        value, start = found[1], block.start(part) + found.start(1)
        is_alone = bool(is_label) and value == block[part].strip()
        assigned = is_alone and label.kind != "password" and shapes.looks_like_password(value)
        certainty = label.judge(value, set_apart=is_alone, assigned=assigned)
        if "=" in value.rstrip("=") and not shapes.is_strong_password(value.partition("=")[0]):
            continue
        is_like_one = shapes.looks_like_password(value) if is_label else shapes.is_strong_password(value)
        if certainty and (is_alone or is_like_one):
            yield SecretSpan(start, start + len(value), label.kind, certainty if is_label else "guess")


def _in_bullets(name: re.Match[str], label: _Label) -> Iterator[SecretSpan]:
    """The values in the list that is nested below a label."""
    text = name.string
    if (end := text.find("\n", name.end(), name.end() + _LONGEST_TITLE)) < 0:
        return
    line = text[max(name.start() - _LONGEST_TITLE, 0) : end].rpartition("\n")[2]
    if not _ENDS_TITLE.fullmatch(text, name.end(), end) or not label_in_title(line.lstrip(" \t-*+")):
        return
    indented = re.compile(_INDENTED.format(indent=line[: len(line) - len(line.lstrip(" \t"))]))
    at = end + 1
    while child := indented.match(text, at):
        if bullet := _BULLET.fullmatch(text, *child.span("line")):
            is_alone = at == end + 1 and not (bullet["whose"] or indented.match(text, child.end()))
            value = bullet["value"]
            certainty = label.judge(value, set_apart=is_alone)
            if certainty and (is_alone or shapes.is_strong_password(value) or label.kind != "password"):
                yield SecretSpan(*bullet.span("value"), label.kind, certainty)
        at = child.end()


def _in_tables(text: str) -> Iterator[SecretSpan]:
    """The cells under a Markdown table's header that names a credential."""
    for table in _TABLE.finditer(text):
        labels = [_label_of_field(name.strip(" *`")[-40:]) for name in table[1].split("|")]
        for row in _ROW.finditer(text, *table.span(2)):
            for label, cell in zip(labels, _CELL.finditer(text, *row.span(1)), strict=False):
                value = cell[1].strip(" `")
                is_value = label and shapes.mixes_letters_and_digits(value)
                if label and is_value and (certainty := label.judge(value, set_apart=True)):
                    start = cell.start() + cell[1].index(value)
                    yield SecretSpan(start, start + len(value), label.kind, certainty)
