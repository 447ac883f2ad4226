"""Masks credentials in what leaves memtend.

Only the outputs call this: the terminal, HTTP responses, pages, MCP results, the log and the LLM client.
The detectors are imported on first use, because their patterns take a sixth of a short command's time.
"""

import dataclasses
import re
from collections.abc import Callable, Collection, Mapping
from threading import Lock
from typing import Any, TypeVar, cast

from msgspec import Struct, structs

from memtend.model.finding import Finding
from memtend.model.memory import Memory, Session
from memtend.text.cache import Cache
from memtend.text.display import Verbatim
from memtend.text.token_forms import formatted_secrets

Value = TypeVar("Value")

_LONG_TOKEN = re.compile(r"[\w-]{32,}", re.ASCII)
# Hashes of what was found to hold no credential. A long id can make the search start the scanner.
_harmless: set[int] = set()
_MOST_HARMLESS = 100_000
_scanned_names = Cache()  # in memory, so that the scanner sees each long token once
_lock = Lock()


def masked(value: Value) -> Value:
    """Text, or any structure that holds text, without its credentials. Long ids and links stay.

    Pass a memory or a record whole, before it is cut or formatted: a field's name or a table's heading can
    be what makes a value a secret. Findings are left alone, since they are made from masked memories.
    """
    parts: list[object] = []
    _collect(value, parts)
    if not (secrets := _secrets(parts)):
        return value
    from memtend.text.secrets import Redactor

    return cast("Value", _rebuilt(value, Redactor(secrets)))


def masked_error(message: str) -> str:
    """An error may quote anything, and must not wait for the scanner. So every random token is hidden."""
    from memtend.text.secrets import mask

    return mask(message)


def masked_for_provider(value: Value) -> Value:
    """Text or JSON values for another party's model. All of it is scanned, and a failed scan raises."""
    from memtend.text.secrets import redact, secrets_in

    return cast("Value", redact(value, secrets_in([value])))


def _collect(value: Any, parts: list[object]) -> None:
    """Gather the memories, the sessions, the strings, and each (key, string) of a mapping."""
    if isinstance(value, Verbatim | Finding):
        return
    if isinstance(value, str | Memory | Session):
        parts.append(value)
    elif isinstance(value, Mapping):
        parts += [(key, item) for key, item in value.items() if type(item) is str]
        _collect([*value, *value.values()], parts)
    else:
        for item in value if isinstance(value, list | tuple | set | frozenset) else _fields(value).values():
            _collect(item, parts)


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, Struct):
        return structs.asdict(value)
    declared = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    return {field.name: getattr(value, field.name) for field in declared if field.init}


def _rebuilt(value: Any, redact: Callable[[Any], Any]) -> Any:
    if isinstance(value, Verbatim | Finding):
        return value
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, Mapping):
        pairs = (
            redact({k: v}) if type(v) is str else {redact(k): _rebuilt(v, redact)} for k, v in value.items()
        )
        return {key: item for pair in pairs for key, item in pair.items()}
    if isinstance(value, set | frozenset):
        return type(value)(_rebuilt(item, redact) for item in value)
    if isinstance(value, list | tuple):
        items = [_rebuilt(item, redact) for item in value]
        return getattr(value, "_make", tuple if isinstance(value, tuple) else list)(items)
    value = redact(value) if isinstance(value, Memory) else value
    changes = {name: _rebuilt(item, redact) for name, item in _fields(value).items()}
    replace: Callable[..., Any] = structs.replace if isinstance(value, Struct) else dataclasses.replace
    return replace(value, **changes) if changes else value


def _key(part: object) -> int:
    if not isinstance(part, Memory):
        return hash(part)
    fields = repr(part.metadata) if part.metadata else ""
    return hash((part.text, part.heading, part.context, *part.tags, fields, part.names(), _reason(part)))


def _reason(memory: Memory) -> str:
    return getattr(memory, "reason", None) or ""


def _secrets(parts: list[object]) -> set[str]:
    if not (unknown := {key: part for part in parts if (key := _key(part)) not in _harmless}):
        return set()
    from memtend.text.secrets import ScanError, secrets_in
    from memtend.text.secrets.in_text import labelled_secrets
    from memtend.text.secrets.labels import names_credential, secret_in_field
    from memtend.text.secrets.redaction import suspected_secrets

    memories = [part for part in unknown.values() if isinstance(part, Memory)]
    texts = {part for part in unknown.values() if isinstance(part, str)} | set(map(_reason, memories))
    sessions = [part for part in unknown.values() if isinstance(part, Session)]
    texts |= {name for session in sessions for name in (session.id, session.agent) if name}
    # The scanner is not asked about a session's prose, nor about anything once it has failed.
    unscanned = [text for session in sessions for text in (session.title, session.summary) if text]
    tokens = {t for text in texts for t in _LONG_TOKEN.findall(text) if hash(t) not in _harmless}
    try:
        secrets = {*(secrets_in(memories) if memories else ()), *(_secret_names(tokens) if tokens else ())}
        # The scanner has seen these, so printing the memory line by line need not start it again.
        seen = [t for m in memories for t in _LONG_TOKEN.findall(m.text) if not any(s in t for s in secrets)]
    except ScanError as error:
        secrets, seen = {secret for found in error.found for secret in found}, None
        unscanned += [*texts, *(text for m in memories for text in (*m.strings(), *filter(None, m.names())))]
    spans = [(text, [*formatted_secrets(text), *labelled_secrets(text)]) for text in texts]
    spans += [(text, suspected_secrets(text)) for text in unscanned]
    fields = [part for part in unknown.values() if isinstance(part, tuple) and names_credential(part[0])]
    spans += [(text, list(secret_in_field(name, text))) for name, text in fields]
    secrets.update(text[span.start : span.end] for text, found in spans for span in found)
    if seen is not None:
        if len(_harmless) > _MOST_HARMLESS:
            _harmless.clear()
        _harmless.update(map(hash, seen), () if secrets else unknown)
    return secrets


def _secret_names(tokens: Collection[str]) -> Collection[str]:
    """The long tokens, such as a namespace, that are credentials of a form which only the scanner knows."""
    from memtend.text.secrets import secrets_in
    from memtend.text.secrets.names import Name

    with _lock:
        return secrets_in(map(Name, tokens), _scanned_names)
