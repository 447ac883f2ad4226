"""The paths that a text mentions: in prose, commands, imports and tree diagrams."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"(?:[A-Za-z]:(?=[\\/]\w))?(?:[^\W\u2e80-\uffef]|[./\\@~+*${}<>%-]|://|(?<=/)[\[(][\w.]+[\])])++"
)
_SHAPE = re.compile(r"[/\\]|\w\.[A-Za-z][A-Za-z0-9]{0,9}$|^\.[a-z][\w.-]+$")
_TOOL_FILE = re.compile(
    r"(?<!\ba )(?<!\ba `)\b(?:Docker|Container|Make|Proc|Jenkins|Gem|Pip|Vagrant|Just)file(?!\.?[\w/\\-])"
)
_URL = re.compile(r"[/\\]{2}|\w[/\\]\.\.[/\\]|^www\.")
_PLACEHOLDER = re.compile(r"[^/\\]*(?:[*${}<>%]|\.\.(?!/)).*")
_LEAD = re.compile(r"(?:\*\*(?!/)|<(?=[^<>]*/[^<>]*>$))?(?:[.@][/\\]|@(?=[\w.-]+/.*\.\w+$))?")
_BRANCH = re.compile(r"(?P<indent>[ \t│|]*(?:[├└|`+\\][─-]+ ?)?)(?P<name>[\w.@\[(][\w.@+/()\[\]-]*)(?=\s|$)")
_LONGEST = 400


class Mention(NamedTuple):
    start: int
    end: int
    path: str  # with forward slashes, and no "./" before it or "/" after it
    parents: str = ""  # in a tree diagram, the folders above it, each with its "/"


def mentions_in(text: str) -> Iterator[Mention]:
    """Whatever is spelt like a path. Of a glob, that is its folder. Only a repository can say which are."""
    drawn = (
        {mention.start: mention for mention in _in_diagram(text)}
        if "──" in text or "-- " in text or "/\n" in text
        else {}
    )
    yield from drawn.values()
    for token in _TOKEN.finditer(text):
        word = token[0]
        if token.start() in drawn or len(word) > _LONGEST or (word.isalpha() and "file" not in word):
            continue
        if tool := _TOOL_FILE.match(text, token.start()):
            yield Mention(*tool.span(), tool[0])
            continue
        lead = len(found[0]) if (found := _LEAD.match(word)) else 0
        word = _PLACEHOLDER.sub("", word[lead:].rstrip(".").removesuffix("**").rstrip(".>" if lead else "."))
        if _SHAPE.search(word) and not _URL.search(token[0]) and (spelt := word.rstrip("/\\")):
            start = token.start() + lead
            yield Mention(start, start + len(spelt), spelt.replace("\\", "/"))


def _in_diagram(text: str) -> Iterator[Mention]:
    """Each entry of a drawn or indented tree, with the folders that it hangs from."""
    above: list[tuple[int, str]] = []
    for line in re.finditer(r".+", text):
        entry = _BRANCH.match(line[0])
        if entry is None:
            above = [] if line[0].lstrip().startswith("```") else above
            continue
        depth, name = len(entry["indent"]), entry["name"].rstrip("/")
        above = [folder for folder in above if folder[0] < depth]
        is_drawn = bool(entry["indent"].strip())
        if (is_drawn or above) and name.strip("."):
            start = line.start() + depth
            yield Mention(start, start + len(name), name, "".join(f"{folder}/" for _, folder in above))
        if (is_drawn or entry["name"].endswith("/")) and name.strip("."):
            above.append((depth, name))
