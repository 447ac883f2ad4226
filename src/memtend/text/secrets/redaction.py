"""Puts a mark in place of secrets."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from memtend.model.memory import Memory
from memtend.text.secrets.detection import opaque_tokens
from memtend.text.secrets.in_text import is_labelled, labelled_secrets, without_overlaps
from memtend.text.secrets.records import may_hold_credential
from memtend.text.secrets.shapes import is_distinctive
from memtend.text.token_forms import SecretSpan, formatted_secrets

# Letters only: brackets or stars would change what a YAML value or a URL means.
MARK = "REDACTED"

_LABEL_REACH = 300
_ESCAPE = re.compile(r'\\+u[0-9a-fA-F]{4}|\\+[nrt"/]|""')
_STRING_START = re.compile(r'(?<!\\)"')
_JSON_KEY = re.compile(r'(\\{0,3}"{1,2}): ?$')
_CELL = re.compile(r'("(?:[^"]|"")*+"|[^,;\t\r\n]*+)([,;\t]|\r?\n|\r|$)')
_UNKNOWN_TOKEN_LENGTH = 26
_SHOWN_PARTS = (
    *("text", "heading", "context", "tags", "metadata"),
    *("id", "location", "type", "session", "successor", "namespace"),
)


class Distinctive(str):
    """A value that is replaced even if it is a plain number with no label."""


def suspected_secrets(text: str) -> list[SecretSpan]:
    """What looks like a credential. It starts no scanner, so it takes long random tokens for some too."""
    unknown = (SecretSpan(*token.span(), "") for token in opaque_tokens(text, _UNKNOWN_TOKEN_LENGTH))
    return without_overlaps([*formatted_secrets(text), *labelled_secrets(text)], unknown)


def mask(text: str) -> str:
    """Hide the suspected secrets, in text that is about to be cut short or stored."""
    spans = suspected_secrets(text)
    if not spans:
        return text
    kept = zip([0, *(span.end for span in spans)], [*(span.start for span in spans), len(text)], strict=True)
    masked = MARK.join(text[start:end] for start, end in kept)
    repeated = {secret for span in spans if (secret := text[span.start : span.end]) in masked[:100_000]}
    return Redactor(repeated).text(masked) if repeated else masked


def redact(value: Any, secrets: Collection[str], *, numbered: bool = False) -> Any:
    """A JSON value or a Memory with these secrets replaced. `numbered` gives each a mark of its own."""
    return _redactor(frozenset(secrets), numbered)(value) if secrets else value


class Redactor:
    """Replaces a fixed set of secrets, however the text around them is quoted or escaped."""

    def __init__(self, secrets: Collection[str], *, numbered: bool = False) -> None:
        ordered = enumerate(sorted(filter(None, secrets)), 1)
        self._marks = {secret: f"{MARK}_{number}" if numbered else MARK for number, secret in ordered}
        self.secrets = frozenset(self._marks)
        self._spelled = {spelling: secret for secret in self._marks for spelling in _spellings(secret)}
        self._spelled.update((secret, secret) for secret in self._marks)
        self._wordlike = {s for s in self._marks if not (isinstance(s, Distinctive) or is_distinctive(s))}
        self._pattern = re.compile(any_of(sorted(self._spelled)) or "(?!)")

    def __call__(self, value: Any, *, credential: bool = False) -> Any:
        if credential and type(value) in (str, int) and str(value) in self._marks:
            return self._marks[str(value)]
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list | tuple):
            return type(value)(self(item, credential=credential) for item in value)
        if isinstance(value, Mapping):
            return {self(key): self(item, credential=may_hold_credential(key)) for key, item in value.items()}
        if isinstance(value, Memory):
            parts = [part for part in _SHOWN_PARTS if hasattr(value, part)]
            return replace(value, **{p: self(getattr(value, p), credential=p == "text") for p in parts})
        return value

    def text(self, text: str) -> str:
        cells = set(_credential_cells(text)) if self._wordlike else set()
        return self._pattern.sub(lambda match: self._replacement(match, cells), text)

    def _replacement(self, match: re.Match[str], cells: set[tuple[int, int]]) -> str:
        secret, text, (start, end) = self._spelled[match[0]], match.string, match.span()
        mark = self._marks[secret]
        if isinstance(secret, Distinctive) and _is_in_a_longer_number(match):
            return match[0]
        if secret not in self._wordlike or (start, end) in cells:
            return mark
        before, after = text[max(start - _LABEL_REACH, 0) : start], text[end : end + _LABEL_REACH]
        inside_word = after[:1].isascii() and after[:1].isalnum()
        leads = (before, _STRING_START.split(before)[-1])  # in JSON, a sentence begins with its string
        if inside_word or not any(is_labelled(_unescaped(lead), secret, _unescaped(after)) for lead in leads):
            return match[0]
        # In JSON, a bare number can only give way to a quoted mark.
        key = _JSON_KEY.search(before[-8:]) if secret.isdigit() else None
        return f"{key[1]}{mark}{key[1]}" if key else mark


def _is_in_a_longer_number(match: re.Match[str]) -> bool:
    text, (start, end) = match.string, match.span()
    return match[0].isdigit() and (text[start - 1 : start].isdigit() or text[end : end + 1].isdigit())


@lru_cache(maxsize=2)
def _redactor(secrets: frozenset[str], numbered: bool) -> Redactor:
    return Redactor(secrets, numbered=numbered)


def _spellings(secret: str) -> set[str]:
    """As JSON (also within JSON), CSV, YAML and URLs write it."""
    plain = {secret, secret.replace("\n", "\r\n")}
    if "\n" in secret:  # a file may indent or quote the lines of a key
        plain.update(re.findall(r"[A-Za-z0-9+/=]{16,}", secret))
    once = {json.dumps(form, ensure_ascii=narrow)[1:-1] for form in plain for narrow in (True, False)}
    html_safe = str.maketrans({character: f"\\u{ord(character):04x}" for character in "<>&"})
    return {
        *plain,
        *once,
        *(form.replace("/", "\\/") for form in once),
        *(form.translate(html_safe) for form in once),
        *(json.dumps(form)[1:-1] for form in once),
        *(form.replace(mark, mark * 2) for form in plain | once for mark in "\"'"),
        quote(secret, safe="", errors="replace"),
    }


def any_of(ordered: Sequence[str], depth: int = 0) -> str:
    """A pattern for the longest of some sorted strings, as a tree so that thousands stay quick."""
    if len(ordered) <= 8 or depth > 40:
        return "|".join(re.escape(string[depth:]) for string in reversed(ordered))
    groups = [
        (head, list(group)) for head, group in groupby(ordered, lambda string: string[depth : depth + 1])
    ]
    return "|".join(f"{re.escape(head)}(?:{any_of(group, depth + 1)})" for head, group in reversed(groups))


def _unescaped(text: str) -> str:
    def plain(escape: re.Match[str]) -> str:
        return '"' if escape[0] == '""' else str(json.loads('"\\' + escape[0].lstrip("\\") + '"'))

    return _ESCAPE.sub(plain, text)


def _credential_cells(text: str) -> Iterator[tuple[int, int]]:
    """If the text is a CSV file, the cells of the columns that may hold a credential."""
    head = text[:2000]
    if "\n" not in head or not any(may_hold_credential(cell[0].strip('" ')) for cell in _CELL.findall(head)):
        return
    columns: set[int] = set()
    column, named = 0, False
    for cell in _CELL.finditer(text):
        if not named and may_hold_credential(cell[1].strip('" ')):
            columns.add(column)
        elif column in columns:
            quoted = cell[1].startswith('"')
            yield cell.start(1) + quoted, cell.end(1) - quoted
        column += 1
        if cell[2] not in (",", ";", "\t"):
            column, named = 0, bool(columns)
