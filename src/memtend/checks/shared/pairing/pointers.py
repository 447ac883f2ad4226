"""The memories that other records point to by id."""

import re
from collections.abc import Iterator, Mapping, Sequence

from memtend.model.memory import Memory

_TOKEN = re.compile(r"#?\w[\w-]*")
_LINKING_FIELD = re.compile(
    r"(?i)ids?\b|ref|parent|child|link|relat|source|from|see|depend|repl|prev|next|of\b"
)
# A number or a short word is as likely to be an ordinary value.
_DISTINCTIVE = re.compile(r"(?!\d+$)(?:\w[\w-]{3,}|\w*\d\w*)")


def pointed_to(memories: Sequence[Memory]) -> dict[str, bool]:
    """Each id that another record holds, and whether that is plainly a pointer and not a coincidence."""
    ids = {memory.id for memory in memories}
    numbered = {memory.id for memory in memories if memory.id == str(memory.line)}  # perhaps by memtend
    distinctive = {id for id in ids if _DISTINCTIVE.fullmatch(id)}
    found: dict[str, bool] = {}
    for memory in memories:
        fields = [("link", memory.successor), ("", memory.context), ("", memory.tags), ("", memory.metadata)]
        for name, value in (pair for field in fields if field[1] for pair in _values(*field)):
            for id in {value, *_TOKEN.findall(value)}.intersection(ids) - {memory.id}:
                found[id] = found.get(id) or id in distinctive or bool(_LINKING_FIELD.search(name))
        if distinctive or "#" in memory.text:
            tokens = _TOKEN.findall(memory.text)
            numbers = ids.intersection(token[1:] for token in tokens if token[0] == "#") - numbered
            found.update(dict.fromkeys((distinctive.intersection(tokens) | numbers) - {memory.id}, True))
    return {id: is_plain for id, is_plain in found.items() if is_plain or id not in numbered}


def _values(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _values(f"{name} {key}", item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _values(name, item)
    elif isinstance(value, str | int):
        yield name, str(value)
