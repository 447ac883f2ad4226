"""Finds the secrets in many texts, records or memories at once."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from string import ascii_lowercase, digits
from subprocess import SubprocessError
from typing import NamedTuple

import msgspec

from memtend.model.digest import digest
from memtend.model.errors import MemtendError
from memtend.model.memory import Memory
from memtend.text.cache import Cache
from memtend.text.prefilter import Prefilter
from memtend.text.secrets.in_text import CUES, labelled_secrets, without_overlaps
from memtend.text.secrets.labels import BLOCK, names_credential, secret_in_field, secrets_below
from memtend.text.secrets.names import Name, names_in, suspects
from memtend.text.secrets.records import record_secrets
from memtend.text.secrets.shapes import is_hex, is_random, is_unique, judge_key
from memtend.text.token_forms import Certainty, SecretSpan, formatted_secrets


class SecretKind(NamedTuple):
    name: str
    certainty: Certainty


Secrets = dict[str, SecretKind]  # by the secret itself

_SHORTEST_TOKEN = 16
_TOKEN_CHARACTERS = (ascii_lowercase + digits + "_-+/").encode()
_TOKEN = re.compile(rf"[\w+/-]{{{_SHORTEST_TOKEN},}}", re.ASCII)
_KEY_WORD = re.compile(r"(?:key|token|secret|auth|credential|password)s?(?![a-z])", re.IGNORECASE)
_KEY_WORD_REACH = 40
_TRIED_OF_A_GROUP = 5
_UNSURE_RULE = re.compile(r"generic|public|publishable|\b(?:id|identifier|username)\b", re.IGNORECASE)
_LABEL_LINES = 3  # how far above a code block its label may stand


class ScanError(MemtendError):
    """The scanner failed. `found` holds, for each value, what memtend's own rules found without it."""

    def __init__(self, reason: object, found: list[Secrets]) -> None:
        super().__init__(f"The credential scanner (Kingfisher) failed: {reason}")
        self.found = found


def secrets_in(values: Iterable[object], cache: Cache | None = None) -> Secrets:
    """Every secret in some strings, JSON values or memories, with its kind.

    Pass a record or a Memory whole, since a field's name can be what makes its value a secret.
    """
    found = secrets_by_value(list(values), cache)
    return {secret: kind for secrets in found for secret, kind in secrets.items()}


def known_secrets(values: Iterable[object], cache: Cache) -> Secrets:
    """For masking, which must go on if the scanner fails. The `secret` check reports that."""
    try:
        return secrets_in(values, cache)
    except ScanError as error:
        return {secret: kind for found in error.found for secret, kind in found.items()}


def may_be_cached(names: Iterable[str], cache: Cache) -> bool:
    """Whether these paths or other names are known to hold no secret."""
    try:
        return not secrets_in(map(Name, names), cache)
    except ScanError:
        return False


def secrets_by_value(values: Sequence[object], cache: Cache | None = None) -> list[Secrets]:
    """The secrets of each value. A cache spares the scanner what it has seen, and holds no secret."""
    named = {index: value for index, value in enumerate(values) if isinstance(value, Memory | Name)}
    names, groups = suspects(names_in(named.values()))
    names += [name for alike in groups for name in alike[:_TRIED_OF_A_GROUP]]
    found: list[Secrets] = [{} for _ in values]
    by_name: dict[str, Secrets] = {name: {} for name in names}
    for index, _, secrets in labelled_blocks(values):
        found[index] |= secrets
    try:
        _search([*values, *by_name], [*found, *by_name.values()], cache)
        # A store's own ids are all alike, and the scanner need not see each of them.
        rest = (alike[_TRIED_OF_A_GROUP:] for alike in groups if any(map(by_name.get, alike)))
        more: dict[str, Secrets] = {name: {} for alike in rest for name in alike}
        by_name |= more
        _search(list(more), list(more.values()), cache)
    except (OSError, SubprocessError, msgspec.DecodeError) as error:
        raise ScanError(error, found) from error
    finally:
        for index, value in named.items() if any(by_name.values()) else ():
            for name in filter(None, value.names()):
                found[index] |= by_name.get(name, {})
        _narrow_whole_files(values, found)
    return found


def _add(secrets: Secrets, text: str, spans: Iterable[SecretSpan]) -> None:
    for start, end, kind, certainty in spans:
        if certainty == "certain" or text[start:end] not in secrets:
            secrets[text[start:end]] = SecretKind(kind, certainty)


def labelled_blocks(values: Sequence[object]) -> Iterator[tuple[int, Memory, Secrets]]:
    """In Markdown, a code block and its label are two memories. Gives its position, label and secrets."""
    blocks = {
        (value.file, value.line - gap): (index, value)
        for index, value in enumerate(values)
        if isinstance(value, Memory) and value.role == "markup" and value.line and BLOCK.match(value.text)
        for gap in range(1, _LABEL_LINES + 1)
    }
    ends = {
        (value.file, value.line + value.text.count("\n")): value
        for value in (values if blocks else ())
        if isinstance(value, Memory) and value.line and value.role != "file"
    }
    nearest = {index: (block, ends[at]) for at, (index, block) in reversed(blocks.items()) if at in ends}
    for index, (block, label) in nearest.items():
        lead, secrets = label.text.rpartition("\n")[2] + "\n", Secrets()
        _add(secrets, lead + block.text, secrets_below(lead, block.text))
        if secrets:
            yield index, label, secrets


def _narrow_whole_files(values: Sequence[object], found: Sequence[Secrets]) -> None:
    """A whole file is redacted in all its notes, where only a unique secret is sure to be the secret."""
    holders = [(v, s) for v, s in zip(values, found, strict=True) if s and isinstance(v, Memory)]
    in_parts = {(m.file, secret) for m, secrets in holders if m.role != "file" for secret in secrets}
    for memory, secrets in holders:
        for secret, kind in list(secrets.items()) if memory.role == "file" else ():
            if kind.certainty == "guess" or not is_unique(secret):
                secrets[secret] = SecretKind(kind.name, "guess")
                if (memory.file, secret) in in_parts:
                    del secrets[secret]


def _search(values: Sequence[object], found: Sequence[Secrets], cache: Cache | None) -> None:
    """Add each value's secrets to its place in `found`."""
    texts: list[str] = []
    owners: list[int] = []
    for owner, value in enumerate(values):
        for text, span in record_secrets(value):
            _add(found[owner], text, [span])
        for field, text in _fields(value):
            if field:
                _add(found[owner], text, secret_in_field(field, text))
            texts.append(text)
            owners.append(owner)

    prefilter = Prefilter(texts)
    with_token, with_label = (
        prefilter.with_run(_TOKEN_CHARACTERS, _SHORTEST_TOKEN),
        prefilter.containing(CUES),
    )
    doubtful: dict[int, list[SecretSpan]] = {}
    for index in sorted(with_token | with_label):
        text = texts[index]
        spans = list(formatted_secrets(text)) if index in with_token else []
        if index in with_label:
            spans = without_overlaps(spans, labelled_secrets(text))
        _add(found[owners[index]], text, spans)
        spans = [span for span in spans if span.certainty == "certain"]
        if index in with_token and _could_hold_more(text, spans):
            doubtful[index] = spans
    if doubtful:
        scanned = _scanned({texts[index] for index in doubtful}, cache or Cache())
        for index, known in doubtful.items():
            text = texts[index]
            _add(
                found[owners[index]],
                text,
                without_overlaps(known, (_graded(text, span) for span in scanned[text])),
            )


def _graded(text: str, span: SecretSpan) -> SecretSpan:
    """Some of the scanner's rules match ids, or any hash near a provider's name."""
    is_key = judge_key(text[span.start : span.end], plainly_labelled=False) == "certain"
    return span if is_key and not _UNSURE_RULE.search(span.kind) else span._replace(certainty="guess")


def opaque_tokens(text: str, length: int) -> Iterator[re.Match[str]]:
    """Random-looking tokens, hashes and paths aside."""
    for token in _TOKEN.finditer(text):
        if is_random(token[0], length) and not is_hex(token[0]) and not _is_path_or_id(token[0]):
            yield token


def _is_path_or_id(token: str) -> bool:
    parts = re.split(r"[/_-]", token)
    if "/" in token:
        return all(is_hex(part) or not is_random(part, _SHORTEST_TOKEN) for part in parts) and (
            sum(part.isalpha() and part.islower() and len(part) > 2 for part in parts) > 0
        )
    return all(len(part) <= 12 for part in parts) and token == token.lower()


def _could_hold_more(text: str, known: Sequence[SecretSpan]) -> bool:
    ends = [0, *(span.end for span in known)]
    starts = [*(span.start for span in known), len(text)]
    rest = " ".join(text[end:start] for end, start in zip(ends, starts, strict=True))
    return any(opaque_tokens(rest, _SHORTEST_TOKEN - 2)) or any(
        is_hex(token[0])
        and len(token[0]) >= 24
        and _KEY_WORD.search(rest, max(token.start() - _KEY_WORD_REACH, 0), token.start())
        for token in _TOKEN.finditer(rest)
    )


def _fields(value: object, field: str = "") -> Iterator[tuple[str, str]]:
    """Each string in a value, with its field's name if that names a credential."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, Memory):
        yield "", value.text
        if value.context or value.tags or value.metadata:
            yield from _fields((value.context, value.tags, value.metadata))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _fields(item, field)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _fields(item, key if names_credential(key) else "")
    elif field and type(value) is int:
        yield field, str(value)


def _scanned(texts: set[str], cache: Cache) -> dict[str, list[SecretSpan]]:
    from kingfisher import __version__

    section = f"kingfisher {__version__}"
    keys = {text: digest(text.encode(errors="replace")) for text in texts}
    stored = cache.get(section, keys.values())
    if unseen := sorted(text for text, key in keys.items() if key not in stored):
        from memtend.text.secrets.kingfisher import scan

        fresh = {keys[text]: msgspec.json.encode(s) for text, s in zip(unseen, scan(unseen), strict=True)}
        cache.put(section, fresh)
        stored |= fresh
    return {text: msgspec.json.decode(stored[key], type=list[SecretSpan]) for text, key in keys.items()}
