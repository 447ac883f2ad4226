"""Links from one memory file to another."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

_LINK_OR_CODE = re.compile(
    r"```(?s:.*?)(?:```|\Z)|`[^`\n]*`"
    r"|(?<![A-Za-z0-9])\[\[(?P<wiki>[^\[\]\n|#]{1,200})(?:#[^\[\]\n|]*)?(?:\|(?P<alias>[^\[\]\n]*))?\]\]"
    r"|(?<!!)\[(?P<label>[^\[\]\n]*)\]\(<?(?P<path>[^()<>\n#:\"]{1,300}\.(?i:md|markdown))"
    r"(?:#[^()<>\s]*)?>?(?: \"[^\"\n]{0,300}\")?\)"
)
_BARE_NAME = re.compile(r"[*_`]{0,3}(?P<path>[\w./-]{1,200}\.md)[*_`]{0,3}(?= *$| *[:(—–]| +-)", re.MULTILINE)
_NOT_A_NAME = re.compile(r"^\s|\s$|[\"'$,=<>{}]|^:.*:$")  # shell tests, nested lists, character classes


class Link(NamedTuple):
    target: str
    label: str
    span: tuple[int, int]
    target_span: tuple[int, int]
    is_wiki: bool = False
    is_bare: bool = False


def links_in(text: str, start: int, end: int) -> Iterator[Link]:
    if text.find("[", start, end) < 0:
        return
    for match in _LINK_OR_CODE.finditer(text, start, end):
        if match["path"]:
            yield Link(unquote(match["path"]), match["label"], match.span(), match.span("path"))
        elif (name := match["wiki"]) and not _NOT_A_NAME.search(name):
            yield Link(name, match["alias"] or name, match.span(), match.span("wiki"), is_wiki=True)


def bare_name_at(text: str, start: int, end: int) -> Link | None:
    """Some indexes list a file by its name alone."""
    match = _BARE_NAME.match(text, start, end)
    return (
        Link(match["path"], match["path"], match.span(), match.span("path"), is_bare=True) if match else None
    )
