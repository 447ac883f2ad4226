"""Journalling a placeholder for each credential, and reading the credential back from the source.

The text around a placeholder says where the credential is. No hash of a password is kept, only its
length and, where a fix removes a copy, one byte that tells it from a password put there since.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace as replace_entry
from hashlib import blake2b
from typing import Any

from msgspec.structs import replace

from memtend.history.journal import JournalEntry
from memtend.model.run import Placeholder
from memtend.model.source import Image
from memtend.text.secrets import MARK, Redactor
from memtend.text.secrets.shapes import is_random

_LONG_CHECK = 8  # bytes
_UNGUESSABLE = 24  # characters of a random token
_MOST_CANDIDATES = 4  # among more, a check of one byte would often pass the wrong one
_CONTEXTS = ((200, 200), (40, 40), (12, 12), (40, 0), (12, 0), (0, 40))  # characters before and after
_SHORT_CONTEXTS = ((1, 0), (0, 1))  # for a long check


class PlaceholderWriter(Redactor):
    """Puts a placeholder wherever a redaction would put its mark. Each spelling has its own."""

    def __init__(self, secrets: Collection[str]) -> None:
        super().__init__(secrets)
        self._salt = os.urandom(4).hex()
        self._names: dict[tuple[str, str], str] = {}
        self._hidden: dict[str, tuple[str, str]] = {}  # by placeholder, what it hides and its mask, as JSON

    def __call__(self, value: Any, *, credential: bool = False) -> Any:
        masked = super().__call__(value, credential=credential)
        if masked != MARK or value == MARK:
            return masked
        if isinstance(value, str):
            return self._name(_escaped(value), MARK)
        return self._name(str(value), f'"{MARK}"', "n")

    def _replacement(self, match: re.Match[str], *arguments: Any) -> str:
        masked = super()._replacement(match, *arguments)
        return masked if masked == match[0] else self._name(_escaped(match[0]), _escaped(masked))

    def _name(self, value: str, mask: str, kind: str = "") -> str:
        name = self._names.setdefault((value, mask), f"{MARK}~{self._salt}~{len(self._names)}{kind}~")
        self._hidden[f'"{name}"' if kind else name] = value, mask
        return name

    def entry(self, entry: JournalEntry) -> JournalEntry:
        """The entry as the journal may hold it."""
        edit = replace(entry.edit, before=self(entry.edit.before), after=self(entry.edit.after))
        before, after = (Counter(self.names_in(image)) for image in (edit.before, edit.after))
        placeholders = {}
        for name in before | after:
            value, mask = self._hidden[name]
            # Rolling a redaction forward writes the file's other credentials, so it must be sure of them.
            is_long = entry.before_hash or is_random(value, _UNGUESSABLE)
            size = _LONG_CHECK if is_long else int(before[name] != after[name])
            placeholders[name] = Placeholder(len(value), _check(name, value, size), mask)
        return replace_entry(entry, edit=edit, detail=replace(entry.detail, placeholders=placeholders))

    def names_in(self, image: Image) -> list[str]:
        """The placeholders in an image that this has written."""
        return [name for name in _NAME.findall(json.dumps(image)) if name in self._hidden]

    def value_of(self, name: str) -> str:
        return _unescaped(self._hidden[name][0]) or ""


# In an image's JSON. One that stands for a number takes its quotes along.
_NAME = re.compile(rf'("{MARK}~[0-9a-f]{{8}}~\d+n~"|{MARK}~[0-9a-f]{{8}}~\d+~)')


class PlaceholderReader:
    """A group's entries with the credentials that the source still holds, and masks for the others."""

    def __init__(
        self,
        group: Sequence[JournalEntry],
        current: Mapping[str, Image],
        elsewhere: Callable[[], Iterable[str]] = tuple,
    ) -> None:
        """`elsewhere` gives the secrets to try for a credential that has left its place."""
        known = (item for entry in group for item in entry.detail.placeholders.items())
        self._placeholders = dict(sorted(known, key=lambda item: len(item[1].check)))
        self._values: dict[str, str] = {}
        templates = [
            (_NAME.split(json.dumps(image, sort_keys=True)), json.dumps(now, sort_keys=True))
            for entry in group
            if entry.detail.placeholders and (now := current.get(entry.edit.unit)) is not None
            for image in (entry.edit.after, entry.edit.before)
        ]
        for search in (self._by_position, self._by_context):
            for pieces, text in templates:
                search(pieces, text)
        for name in self._placeholders.keys() - self._values.keys():
            if self._placeholders[name].check:
                self._choose(name, map(_escaped, elsewhere()))
        self.secrets = set(filter(None, map(_unescaped, self._values.values())))
        self.is_whole = self._values.keys() == self._placeholders.keys()
        self.entries = [self._filled(entry) for entry in group]

    def _by_position(self, pieces: Sequence[str], text: str) -> None:
        """The usual case: the unit is as it was, so each credential is at its old offset."""
        found, at = dict[str, set[str]](), 0
        for index, piece in enumerate(pieces):
            if index % 2 and (placeholder := self._placeholders.get(piece)):
                value = text[at : (at := at + placeholder.length)]
                found[piece] = {*found.get(piece, ()), value}
            elif text[at : (at := at + len(piece))] != piece:
                return
        for name, values in found.items():
            self._choose(name, values)

    def _by_context(self, pieces: Sequence[str], text: str) -> None:
        for before, name, after in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False):
            if placeholder := self._placeholders.get(name):
                for left, right in _CONTEXTS + _SHORT_CONTEXTS * _has_long_check(placeholder):
                    if name not in self._values:
                        lead = before[-left:] if left else ""
                        self._choose(name, _between(text, lead, placeholder.length, after[:right]))

    def _choose(self, name: str, candidates: Iterable[str]) -> None:
        placeholder = self._placeholders[name]
        fitting = {value for value in candidates if len(value) == placeholder.length and _unescaped(value)}
        if len(fitting) <= _MOST_CANDIDATES or _has_long_check(placeholder):
            size = len(placeholder.check) // 2
            if len(passed := [v for v in fitting if _check(name, v, size) == placeholder.check]) == 1:
                self._values.setdefault(name, passed[0])

    def _filled(self, entry: JournalEntry) -> JournalEntry:
        if not (own := entry.detail.placeholders):
            return entry

        def value(match: re.Match[str]) -> str:
            return self._values.get(match[0], own[match[0]].mask) if match[0] in own else match[0]

        before, after = json.loads(_NAME.sub(value, json.dumps([entry.edit.before, entry.edit.after])))
        edit = replace(entry.edit, before=before, after=after)
        return replace_entry(entry, edit=edit, detail=replace(entry.detail, placeholders={}))


def _between(text: str, before: str, length: int, after: str) -> Iterator[str]:
    anchor, offset = (before, len(before)) if before else (after, -length)
    at = text.find(anchor) if anchor else -1
    while at >= 0:
        start = at + offset
        if start >= 0 and text.startswith(after, start + length):
            yield text[start : start + length]
        at = text.find(anchor, at + 1)


def _has_long_check(placeholder: Placeholder) -> bool:
    return len(placeholder.check) == 2 * _LONG_CHECK


def _check(name: str, value: str, size: int) -> str:
    """The placeholder's name is random, so it serves as the salt."""
    return blake2b(f"{name}{value}".encode()).digest()[:size].hex()


def _escaped(text: str) -> str:
    return json.dumps(text)[1:-1]


def _unescaped(text: str) -> str | None:
    try:
        return str(json.loads(f'"{text}"'))
    except ValueError:
        return None
