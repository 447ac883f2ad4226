"""Keeping a folder's index and links valid while one batch of fixes changes its files."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from pathlib import PurePosixPath

from memtend.model.archive import Excerpt
from memtend.model.errors import ChangedError
from memtend.model.fix import RepairIndex
from memtend.model.layout import WHOLE_INDEX
from memtend.sources.files.document import Document, MemorySpan
from memtend.sources.files.item_sequences import Splice, newline_of, spliced
from memtend.sources.files.markdown.agents import INDEX
from memtend.sources.files.markdown.link_graph import LinkGraph, linkable, relative
from memtend.sources.files.markdown.links import Link
from memtend.sources.files.markdown.load_limit import LoadLimit
from memtend.sources.files.markdown.notes import Notes
from memtend.sources.files.reading import FileReader
from memtend.sources.files.staging import FileStaging, LinkUpdater, Staged

_SEPARATOR_AFTER = re.compile(r" *[,;·|•/] *")
_SEPARATOR_BEFORE = re.compile(r" *[,;·|•/] *\Z")
_LONGEST_SEPARATOR = 5


class MarkdownLinkUpdater(LinkUpdater):
    def __init__(self, source: FileReader, limit: LoadLimit, symlinked: Callable[[], list[str]]) -> None:
        self._source, self._load_limit, self._symlinked = source, limit, cache(lambda: set(symlinked()))

    @cached_property
    def _graph(self) -> LinkGraph:
        return LinkGraph(self._source.documents([]))

    def index_lines(self, document: Document) -> list[Excerpt]:
        name, graph = document.file.name, self._graph
        if not self._source.is_folder:
            raise ChangedError(f"to archive all of {name}, name its folder, so that its index can be mended")
        lines = []
        for other in sorted(graph.inbound.get(name, set()) - {name}):
            page = graph.pages[other]
            linking = {e.start: e for e, link in page.links if name in graph.targets(other, link)}
            first = {entry.start: link for entry, link in reversed(page.links)}
            lines += page.excerpts([e for at, e in linking.items() if is_only_a_listing(page, e, first[at])])
        return lines

    def extend(self, own: Staged, staging: FileStaging) -> None:
        for name in own.deleted:
            if str(self._source.file(name).path) in self._symlinked():
                raise ChangedError(f"a symlink leads to {name}")
            linking = self._graph.inbound.get(name, set())
            if any(self._graph.pages[other].file_kind.role == "instruction" for other in linking):
                raise ChangedError(f"an instruction file links to {name}")
            own.files |= linking
        for repair in own.repairs:
            own.files |= self._files_for(repair)
        adds_lines = any(repair.action == "add" for repair in own.repairs)
        grows = adds_lines or any(own.spans.values())
        for name in own.files if grows else ():
            if self._load_limit.budget(name) and (document := self._source.document(name)):
                if self._load_limit.excess(document) and not adds_lines:
                    continue
                text = staging.texts([name], own)[name]
                text = _with_lines(
                    text, [r.new for r in (*staging.all.repairs, *own.repairs) if r.action == "add"]
                )
                if excess := self._load_limit.excess(self._parsed(name, text)):
                    raise ChangedError(f"there is no room: {name} then {excess.reason}")

    def _files_for(self, repair: RepairIndex) -> set[str]:
        """The files that a repair writes, if it is still needed."""
        name, graph = self._name_of(repair), self._graph
        if name not in graph.pages and os.path.lexists(self._source.folder / name):
            raise ChangedError(f"{name} cannot be read, or is a symlink that leads out of the folder")
        if repair.entry == WHOLE_INDEX:
            if name in graph.pages and self._load_limit.compacted(graph.pages[name]):
                return {name, self._load_limit.overflow_file()}
        elif repair.action == "add":
            if graph.unlisted.get(graph.names.get(repair.entry, "")) == repair.new:
                return {name}
        elif (name, repair.entry) in graph.missing:
            return {name}
        raise ChangedError(f"{name} or the files that it lists have changed since they were read")

    def _parsed(self, name: str, text: str) -> Document:
        return self._source.parse(self._source.file(name), text)

    def _name_of(self, repair: RepairIndex) -> str:
        return self._graph.names.get(repair.index, INDEX)

    def finish(self, texts: dict[str, str], staged: Staged) -> None:
        if not staged.deleted and not staged.repairs:
            return
        repairs: dict[str, list[RepairIndex]] = {}
        for repair in staged.repairs:
            repairs.setdefault(self._name_of(repair), []).append(repair)
        for name in {*texts, *repairs} - staged.deleted.keys():
            own = repairs.get(name, [])
            if name in texts and isinstance(page := self._parsed(name, texts[name]), Notes):
                new_targets = {
                    r.entry: linkable(r.new) for r in own if r.action != "add" and r.entry != WHOLE_INDEX
                }
                texts[name] = relinked(page, partial(self._new_target, name, staged, new_targets, set()))
            if lines := [repair.new for repair in own if repair.action == "add"]:
                texts[name] = _with_lines(texts.get(name, ""), lines)
            if any(repair.entry == WHOLE_INDEX for repair in own):
                compacted = self._load_limit.compacted(self._parsed(name, texts[name]))
                texts[name], tail = compacted or (texts[name], "")
                if tail:
                    texts[self._load_limit.overflow_file()] = tail

    def _new_target(
        self, origin: str, staged: Staged, new_targets: dict[str, str], listed: set[str], link: Link
    ) -> str | None:
        """Where a link leads once the deleted files are gone. An index lists their successors once."""
        graph = self._graph
        targets = graph.targets(origin, link)
        if not targets or targets - staged.deleted.keys():
            return new_targets.get(link.target)
        successor = staged.deleted[min(targets)]
        if successor is None or successor == origin:
            return ""
        if graph.pages[origin].file_kind.is_index:
            if successor in listed or origin in graph.inbound.get(successor, ()):
                return ""
            listed.add(successor)
        return PurePosixPath(successor).stem if link.is_wiki else linkable(relative(successor, origin))


def _with_lines(text: str, lines: Sequence[str]) -> str:
    newline = newline_of(text)
    if not lines or text.endswith(("\n", "\r")) or not text:
        return text + "".join(line + newline for line in lines)
    return text + "".join(newline + line for line in lines)


def relinked(page: Notes, decide: Callable[[Link], str | None]) -> str:
    """`decide` gives a link's new target, an empty one to drop it, or None to leave it."""
    by_entry: defaultdict[str, list[tuple[Link, str | None]]] = defaultdict(list)
    for entry, link in page.links:
        by_entry[entry.memory.ref].append((link, decide(link)))
    splices: list[Splice] = []
    emptied = []
    for ref, decided in by_entry.items():
        entry = page.by_ref[ref]
        if all(target == "" for _, target in decided) and is_only_a_listing(page, entry, decided[0][0]):
            emptied.append(entry)
        else:
            splices += _link_splices(page, entry, decided)
    return spliced(page.exact, [*splices, *(page.cuts(emptied) if emptied else ())])


def is_only_a_listing(page: Notes, entry: MemorySpan, link: Link) -> bool:
    block = page.extent[entry.memory.ref]
    before = page.text[entry.start : link.span[0]]
    has_children = any(
        line.lstrip().startswith(("- ", "* ")) for line in page.lines[block.first + 1 : block.last + 1]
    )
    is_listing = block.kind == "item" or (block.kind == "paragraph" and block.first == block.last)
    return (
        entry.memory.role == "summary"
        and is_listing
        and not has_children
        and not any(map(str.isalpha, before))
    )


def _link_splices(page: Notes, entry: MemorySpan, decided: list[tuple[Link, str | None]]) -> Iterator[Splice]:
    starts, ends = ({link.span[side] for link, _ in decided} for side in (0, 1))
    for link, target in decided:
        start, end = link.span
        if target:
            yield *link.target_span, target
        elif target is not None:
            after = _SEPARATOR_AFTER.match(page.text, end, entry.end)
            before = _SEPARATOR_BEFORE.search(page.text, max(start - _LONGEST_SEPARATOR, entry.start), start)
            if after and after.end() in starts:
                yield start, after.end(), ""
            elif before and before.start() in ends:
                yield before.start(), end, ""
            else:  # the sentence needs it, so its label stays
                yield start, end, link.label.removesuffix(".md")
