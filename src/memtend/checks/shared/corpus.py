"""A batch's memories as one searchable whole, so that a check reads only those that may concern it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from memtend.checks.context import Context
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text.prefilter import Prefilter

_STRUCK = re.compile(r"~~(?:[^~]|~(?!~)){1,2000}+~~")
_CODE_BLOCK = re.compile(r"```(?:[^`]|`(?!``))*+```")


class Corpus:
    """The live memories of some snapshots."""

    def __init__(self, snapshots: Sequence[Snapshot], context: Context) -> None:
        self._snapshots = tuple(snapshots)
        self._memories: list[Memory] = []
        self._homes: list[Snapshot] = []
        for snapshot in snapshots:
            live = [memory for memory in snapshot.memories if memory.is_live(context.now)]
            self._memories += live
            self._homes += [snapshot] * len(live)
        self.prefilter = Prefilter([memory.text for memory in self._memories])

    def at(self, positions: Iterable[int], roles: Collection[str]) -> Iterator[tuple[Snapshot, Memory]]:
        """The memories that the prefilter picked, in their order."""
        for position in sorted(positions):
            if (memory := self._memories[position]).role in roles:
                yield self._homes[position], memory

    def containing(self, cues: Iterable[str], roles: Collection[str]) -> Iterator[tuple[Snapshot, Memory]]:
        return self.at(self.prefilter.containing(cues), roles)


def corpus_of(snapshots: Sequence[Snapshot], context: Context) -> Corpus:
    # Checks may be given different snapshots. A corpus holds its own, so their ids are not reused.
    return context.shared(f"corpus {hash(tuple(map(id, snapshots)))}", lambda: Corpus(snapshots, context))


def is_quoted(before: str) -> bool:
    """Whether what follows these words stands in quotation marks or a code span."""
    return bool(before.count('"') % 2 or before.count("`") % 2) or before.count("“") > before.count("”")


def asserted(text: str) -> str:
    """A text with blanks in place of what it does not claim: struck-out words and code blocks."""
    text = text.replace("\xa0", " ")
    for mark, pattern in (("~~", _STRUCK), ("```", _CODE_BLOCK)):
        if mark in text:
            text = pattern.sub(lambda match: " " * len(match[0]), text)
    return text
