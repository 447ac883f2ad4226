"""Keeping the password in a URL out of messages."""

import re
from collections.abc import Iterable

from memtend.model.errors import UsageError

_QUERY = r"\?\w+="
_PASSWORD = r":/+[^:/@]*:(.+)@"
_CONNECTION_STRING = r"(?i)(?:^|[\s;])(?:password|pwd)\s*=|^(?:postgres|mysql|http)[\w+]*[:/][^@]*:.*@"


def login_of(url: str) -> str:
    return re.split(_QUERY, url.partition("://")[2])[0].rpartition("@")[0]


def bare_url(url: str) -> str:
    """Without its user, password and query."""
    scheme, separator, rest = url.partition("://")
    place = rest.removeprefix(login_of(url)).removeprefix("@")
    return f"{scheme.lower()}{separator}{re.split('[?#]', place)[0]}"


def refuse_unclear_password(location: str) -> None:
    """A driver would take part of such a password for the host or a file's name, and print it."""
    scheme, is_url, _ = location.partition("://")
    if not is_url and re.search(_CONNECTION_STRING, location):
        raise UsageError("Name a server by its URL, as in postgresql://USER:PASSWORD@HOST:PORT/DATABASE.")
    for mark in "@/?#" if scheme.lower().startswith("http") else "@/":
        if mark in login_of(location):
            raise UsageError(f"In a URL's user and password, write {mark} as %{ord(mark):X}.")


def without_passwords(message: str, arguments: Iterable[str]) -> str:
    """For a message that may quote a URL which was given where none belongs."""
    for argument in arguments:
        if found := re.search(_PASSWORD, argument):
            message = message.replace(f":{found[1]}@", ":***@")
    return message
