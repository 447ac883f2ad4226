"""Masking, on a page, a namespace that is a token of a form which only the scanner knows."""

from collections.abc import Iterator
from threading import Lock

from msgspec import Struct, structs

from memtend.text.cache import Cache
from memtend.text.secrets import Redactor, known_secrets
from memtend.text.secrets.names import Name

_scanned = Cache()  # in memory, so that the scanner sees each name once
_lock = Lock()


def without_secret_namespaces(page: str, shown: object) -> str:
    """`shown` is what the page was made from."""
    if not (names := set(_namespaces(shown))):
        return page
    with _lock:
        secrets = known_secrets(map(Name, names), _scanned)
    return Redactor(secrets).text(page) if secrets else page


def _namespaces(value: object) -> Iterator[str]:
    if isinstance(namespace := getattr(value, "namespace", None), str):
        yield namespace
    elif isinstance(value, Struct):
        yield from _namespaces(structs.astuple(value))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _namespaces(item)
