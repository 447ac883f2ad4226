"""The knowledge graph of the MCP reference memory server. Each observation is a memory."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from unicodedata import normalize

from memtend.model.archive import Excerpt
from memtend.model.errors import ChangedError
from memtend.model.fix import Add
from memtend.model.limits import MEMORY_CHARACTERS, TOO_LONG
from memtend.model.memory import Memory, strings_in
from memtend.sources.files.document import DEFAULT_PLACE, NOT_UTF8, Document, MemorySpan
from memtend.sources.files.records import spans
from memtend.sources.files.records.json_file import JsonFile

_NOT_SPELLING = re.compile(r"(?<!\d)[\s_-]+|[\s_-]+(?!\d)")  # "1-12" and "11-2" stay apart


class GraphLines(JsonFile):
    """The server's own file: an entity or a relation on each line."""

    kind = "mcp-graph"

    def _read(self) -> None:
        self._keyed = set()
        self._entities: Counter[str] = Counter()
        self._observations: Counter[str] = Counter()
        self._spellings: dict[str, str] = {}  # the first of the names that differ only in case or spacing
        relations = []
        for value, start, end, line in self._objects():
            if _is_entity(value):
                self._entity(value, start, end, line)
            elif isinstance(value, dict) and "relationType" in value:
                self._markup(start, end, line, text=" ".join(strings_in(value)))
                relations.append((value, self.entries[-1].memory))
            else:
                self._markup(start, end, line, fault="it is neither an entity nor a relation")
        self.sequences.pop((), None)  # only observations are ever edited
        self._check(relations)

    def _objects(self) -> Iterator[tuple[Any, int, int, int]]:
        return self._lines()

    def _entity(self, entity: dict[str, Any], start: int, end: int, line: int) -> None:
        name = entity["name"]
        self._entities[name] += 1
        array = spans.member(self.text, self.text.index("{", start), "observations")
        assert array is not None
        observations = list(spans.members(self.text, array.value_start))
        items = [(item.start, item.end) for item in observations]
        self.sequences[name, self._entities[name]] = spans.sequence_of(self.text, array.value_start, items)

        self._markup(start, array.value_start, line, text=self.text[start : array.value_start] + "[]}")
        if self._entities[name] == 2:
            message = f"Two entities are named '{name}'; the server adds observations only to the first."
            self._add_fault(DEFAULT_PLACE, message, self.entries[-1].memory)
        first = self._spellings.setdefault(_NOT_SPELLING.sub("", normalize("NFC", name)).casefold(), name)
        if first != name and self._entities[name] == 1:
            message = f"The entities '{first}' and '{name}' differ only in case or spacing, and may be one."
            self._add_fault(DEFAULT_PLACE, message, self.entries[-1].memory)
        for item in observations:
            if self._is_invalid_utf8(item.start, item.end):
                self._markup(item.start, item.end, line, fault=NOT_UTF8)
            elif not isinstance(item.value, str):
                self._markup(item.start, item.end, line, fault="an observation is not a string")
            elif len(item.value) > MEMORY_CHARACTERS:
                self._markup(item.start, item.end, line, fault=TOO_LONG)
            elif item.value.strip():
                self._observations[name] += 1
                memory = Memory(
                    id=f"{name}#{self._observations[name]}",
                    text=item.value,
                    scope=name,
                    section=f"{name}#{self._entities[name]}",
                    type=str(entity.get("entityType") or "") or None,
                    **self._address(line, name, entity.get("entityType"), item.value),
                )
                self.entries.append(MemorySpan(memory, item.start, item.end))
        if '"' in self.text[array.end : end]:
            self._markup(array.end, end, line)

    def _check(self, relations: list[tuple[dict[str, Any], Memory]]) -> None:
        for relation, memory in relations:
            ends = [str(relation.get(end)) for end in ("from", "to")]
            if missing := [name for name in ends if name not in self._entities]:
                stated = f"{ends[0]} {relation['relationType']} {ends[1]}"
                message = f"The relation '{stated}' names '{missing[0]}', which is no entity."
                self._add_fault(DEFAULT_PLACE, message, memory)

    def require_removable(self, entry: MemorySpan) -> None:
        if entry.memory.role == "markup":
            raise ChangedError("of a knowledge graph, only observations are edited")

    def restored(self, excerpts: Sequence[Excerpt]) -> str:
        return Document.restored(self, excerpts)  # observations have no keys

    def _under(self, key: Any) -> tuple[str, ...]:
        return super()._under(key if key[1] > 1 else key[:1])

    def sibling(self, entry: MemorySpan, change: Add) -> str:
        if not change.supersedes:
            raise ChangedError("a new observation needs an entity")
        return super().sibling(entry, change)


class GraphFile(GraphLines):
    """The graph as the server's `read_graph` returns it: one object with two arrays. Or one array."""

    def _objects(self) -> Iterator[tuple[Any, int, int, int]]:
        value, start, end = self._whole()
        whole = spans.Member(None, value, start, start, end)
        for array in [whole] if isinstance(value, list) else spans.members(self.text, start):
            for item in spans.members(self.text, array.value_start) if isinstance(array.value, list) else ():
                line = self._line_at(item.start)
                if self._is_usable(item.value, item.start, item.end, line):
                    yield item.value, item.start, item.end, line


def _is_entity(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("name"), str)
        and isinstance(value.get("observations"), list)
    )
