"""A file of records, or a folder of them. No two files share a namespace."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from memtend.model.errors import ChangedError, SourceError
from memtend.model.finding import Unchecked
from memtend.model.layout import Layout, StructuralFault
from memtend.model.memory import Memory
from memtend.model.snapshot import Instructions, Repository, Snapshot
from memtend.model.source import DEFAULT_NAMESPACE, Capabilities, Namespace, SourceOptions
from memtend.sources.fields import Place
from memtend.sources.files.disk import File, signature
from memtend.sources.files.document import DEFAULT_PLACE, Document, MemorySpan, Outline
from memtend.sources.files.instructions import PROJECT_INSTRUCTIONS, read_instructions
from memtend.sources.files.listing import RECORD_SUFFIXES, files_in
from memtend.sources.files.project import repository_of
from memtend.sources.files.records.document import ReadOptions, RecordDocument
from memtend.sources.files.records.formats import format_of, holds_memory, kind_of
from memtend.sources.files.records.json_lines import JsonLines
from memtend.sources.files.source import FileSource
from memtend.sources.vector_matrix import stacked

_EXPORT = Capabilities(read_only_because="an export is checksummed; fix the store itself")
_WITH_VECTORS = Capabilities(
    changes=frozenset({"retire", "archive", "redact"}),
    read_only_because="New text would not match the embedding in this file, so it is left to you.",
)


@dataclass
class _NamespacePart:
    """One namespace."""

    document: RecordDocument | None
    entries: list[MemorySpan] = field(default_factory=list)
    unreadable: list[Unchecked] = field(default_factory=list)
    faults: list[StructuralFault] = field(default_factory=list)


def record_files(folder: Path, options: SourceOptions) -> list[Path]:
    return [path for path in files_in(folder, RECORD_SUFFIXES) if holds_memory(path, options)]


class RecordSource(FileSource):
    capabilities = Capabilities(changes=frozenset({"retire", "rewrite", "add", "archive", "redact"}))

    def __init__(self, path: Path, options: SourceOptions) -> None:
        if path.is_dir():
            kinds = {kind_of(file) for file in record_files(path, options)}
            super().__init__(kinds.pop() if len(kinds) == 1 else "records", path, options)
        else:
            super().__init__(kind_of(path), path, options)
        if self.address.kind == "export":
            self.capabilities = _EXPORT
        self._parts: dict[Place, _NamespacePart] = {}
        self._seen: dict[Path, tuple[int, ...]] = {}

    def names(self) -> list[str]:
        if not self.is_folder:
            return [self.root.name]
        return [path.name for path in record_files(self.root, self.address.options)]

    def parse(self, file: File, text: str, format: str = "") -> RecordDocument:
        parser, reading = format_of(file.name, text), ReadOptions(self.address.options, self.is_folder)
        document = parser(file, text, reading)
        if document.fields.unread_times and len(orders := document.fields.orders_seen) == 1:
            document = parser(file, text, replace(reading, day_first=orders.pop()))
        if format == "jsonl" and document.kind == "json" and not document.sequences:  # one line was left
            return JsonLines(file, text, ReadOptions(self.address.options))
        if format not in ("", document.kind):
            raise ChangedError(f"{file.location} is no longer in the format {format}")
        return document

    def outlines(self, file: File, texts: Sequence[str]) -> Sequence[Outline]:
        reading = ReadOptions(self.address.options, outline=True)
        before, _, current = (format_of(file.name, text) for text in texts)
        formats = (before, before, current)  # one line that a fix has left looks like a whole JSON file
        return [format(file, text, reading) for format, text in zip(formats, texts, strict=True)]

    def namespaces(self) -> Sequence[Namespace]:
        self._load()
        return [Namespace(*place, len(part.entries)) for place, part in self._parts.items()]

    def read(self, namespaces: Sequence[Namespace]) -> Iterator[Snapshot]:
        self._refresh()
        for namespace in namespaces:
            part = self._parts.get((namespace.name, namespace.owner), _NamespacePart(None))
            embedded = self.capabilities.changes and part.document and part.document.fields.has_vectors
            yield Snapshot(
                source=self.address.key,
                namespace=namespace.name,
                owner=namespace.owner,
                capabilities=_WITH_VECTORS if embedded else self.capabilities,
                memories=[entry.memory for entry in part.entries],
                vectors=stacked([entry.vector for entry in part.entries]),
                unreadable=part.unreadable,
                layout=Layout(root=str(self.root), faults=part.faults) if part.faults else None,
                repository=self._repository,
                instructions=self._instructions,
                doubt=part.document.fields.doubt if part.document else "",
            )

    def last_entry(self, place: Place) -> tuple[Document, MemorySpan]:
        self._refresh()
        part = self._parts.get(place, _NamespacePart(None))
        entry = next((entry for entry in reversed(part.entries) if entry.memory.role != "markup"), None)
        if part.document is None or entry is None:
            raise ChangedError(f"namespace {place[0]} has no record to model a new one on")
        return part.document, entry

    def close(self) -> None:
        super().close()
        self._parts, self._seen = {}, {}

    @cached_property
    def _repository(self) -> Repository | None:
        root = repository_of(self.folder)
        return Repository(str(root)) if root else None

    @cached_property
    def _instructions(self) -> list[Instructions]:
        repository = self._repository
        return read_instructions(Path(repository.root), PROJECT_INSTRUCTIONS) if repository else []

    def _refresh(self) -> None:
        if not self._seen or any(signature(path) != seen for path, seen in self._seen.items()):
            self._load()

    def _load(self) -> None:
        seen = {path: signature(path) for path in (self.root, *(self.folder / name for name in self.names()))}
        unreadable: list[Unchecked] = []
        self._parts = {}
        for document in self.documents(unreadable):
            assert isinstance(document, RecordDocument)
            if not self.is_folder:
                self._require_memory(document)
            self._split_by_namespace(document)
        self._report_shared_ids()
        if unreadable:
            self._parts.setdefault(DEFAULT_PLACE, _NamespacePart(None)).unreadable += unreadable
        self._seen = seen

    def _split_by_namespace(self, document: RecordDocument) -> None:
        parts: defaultdict[Place, _NamespacePart] = defaultdict(lambda: _NamespacePart(document))
        for entry in document.entries:
            parts[entry.place].entries.append(entry)
        for place, unchecked in document.unreadable:
            parts[place].unreadable.append(unchecked)
        for place, fault in document.faults:
            parts[place].faults.append(fault)
        for (name, owner), part in parts.items():
            if self.is_folder:
                file = PurePosixPath(document.file.name)
                name = str(file) if name == DEFAULT_NAMESPACE else f"{file}/{name}"
            self._parts[name, owner] = part

    def _report_shared_ids(self) -> None:
        held = [(part, e) for part in self._parts.values() for e in part.entries if e.memory.role != "markup"]
        counts = Counter(entry.memory.id for _, entry in held)
        sharing: defaultdict[object, list[tuple[_NamespacePart, Memory]]] = defaultdict(list)
        for part, entry in held:
            if counts[id := entry.memory.id] > 1:
                # Each file may number its own records, but other ids are meant to be unique in all.
                file = entry.memory.file if id.isdigit() else None
                sharing[id, entry.place, file].append((part, entry.memory))
        for holders in sharing.values():
            if len({memory.text for _, memory in holders}) > 1:
                part, first = holders[0]
                message = (
                    f"{len(holders)} different records share the id {first.id}, so it names none of them."
                )
                if elsewhere := {Path(m.file or "").name for other, m in holders if other is not part}:
                    message += f" It is also used in {', '.join(sorted(elsewhere))}."
                refs = tuple(memory.ref for other, memory in holders if other is part)
                part.faults.append(StructuralFault(first.location, message, refs))

    def _require_memory(self, document: RecordDocument) -> None:
        if any(entry.memory.role != "markup" for entry in document.entries):
            document.fields.require_overrides(self.name)
            return
        from memtend.sources.files.archive import archive_of

        if archive_of(document.file.path).exists():  # its memories may all be there, and undo must open it
            return
        if document.textless:
            fields = ", ".join(name[:30] for name in document.textless[:20])
            mapped = self.address.options.map.get("text")
            lack = f"'{mapped}' with text in it" if mapped else "with a usual name for text"
            raise SourceError(
                f"{self.name} has no field {lack}. It has: {fields}. Name the right one with"
                " --map text=FIELD."
            )
        if document.entries and not document.unreadable and not document.sequences:
            raise SourceError(
                f"{self.name} holds no records with a text. Name its field with --map text=FIELD."
            )
