"""Gathering what a batch of fixes does to each file. A fix is staged whole or not at all."""

from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Protocol

from memtend.model.archive import Excerpt
from memtend.model.errors import ChangedError, LimitError, SourceError
from memtend.model.fix import Add, Archive, Change, Fix, Redact, RepairIndex, Retire, Rewrite, Target, kind_of
from memtend.model.source import Capture, Edit, Skipped
from memtend.sources.files.archive_edits import ArchiveAdditions, archive_redactions
from memtend.sources.files.disk import image_of, require_writable
from memtend.sources.files.document import Document, MemorySpan, file_of
from memtend.sources.files.item_sequences import spliced
from memtend.sources.files.reading import FileReader
from memtend.text.secrets import Redactor, redactors_for

_PRIVATE = 0o600


@dataclass
class Staged:
    """What one fix, or all so far, would do. Files go by name and memories by ref."""

    spans: dict[str, str | None] = field(default_factory=dict)  # a memory's new span; None removes it
    redacted: dict[str, list[Redactor]] = field(default_factory=dict)
    deleted: dict[str, str | None] = field(default_factory=dict)  # a file, and the one that replaces it
    repairs: list[RepairIndex] = field(default_factory=list)
    files: set[str] = field(default_factory=set)


class LinkUpdater(Protocol):
    def index_lines(self, document: Document) -> list[Excerpt]:
        """The lines that go when this whole file is archived."""

    def extend(self, own: Staged, staging: "FileStaging") -> None:
        """Add the other files that a fix reaches to `own.files`, or refuse it with ChangedError."""

    def finish(self, texts: dict[str, str], staged: Staged) -> None:
        """Make the changes to `texts` that are not to one memory's span."""


class FileStaging:
    def __init__(self, source: FileReader, link_updater: LinkUpdater | None) -> None:
        self._source, self._link_updater = source, link_updater
        self._document = cache(self._read)  # each file is read once for the whole batch
        self._needed: set[str] = set()  # memories that staged fixes rely on
        self._needed_files: set[str] = set()
        self._writable: set[str] = set()
        self._redactors: dict[Redact, Redactor] = {}
        self._fixes: defaultdict[str, list[str]] = defaultdict(list)  # a file -> the fixes that edit it
        self.all = Staged()

    def capture(self, fixes: Sequence[Fix]) -> Capture:
        if redacted := {file_of(c.target.ref) for fix in fixes for c in fix.changes if isinstance(c, Redact)}:
            entries = (
                e for document in filter(None, map(self._document, redacted)) for e in document.entries
            )
            self._redactors = redactors_for(fixes, {entry.memory.ref: entry.memory for entry in entries})
        index_lines = self._link_updater.index_lines if self._link_updater else lambda _: []
        archives, skipped = ArchiveAdditions(fixes, self._find, index_lines), []
        for fix in fixes:
            try:
                archives.require_allowed(fix)
                self._stage_fix(fix)
            except ChangedError as error:
                skipped.append(Skipped(fix.id, str(error)))
        # New files first and deletions last, so that a link always leads somewhere.
        edits = sorted(self._edits(), key=lambda edit: (edit.after is None, edit.before is not None))
        made = dict.fromkeys(fix for edit in edits for fix in edit.fixes)
        edits[:0] = archives.edits(made)  # before the text leaves its file
        if not self.all.redacted:
            return Capture(edits, skipped)
        secrets = frozenset(secret for redactor in self._redactors.values() for secret in redactor.secrets)
        return Capture([*edits, *archive_redactions(self._source.root, secrets, made)], skipped, secrets)

    def _read(self, name: str) -> Document | None:
        try:
            return self._source.document(name)
        except (SourceError, LimitError):
            return None  # it was readable once, so its fixes are skipped as changed

    def _edits(self) -> Iterator[Edit]:
        texts, parsed = self.texts(list(self._fixes)), self._source.parsed
        if self._link_updater:
            self._link_updater.finish(texts, self.all)
        new_mode = min((int(image["mode"]) for image, _ in parsed.values()), default=_PRIVATE)
        for name, fix_ids in self._fixes.items():
            before = parsed[name][0] if self._document(name) else None
            is_kept = name in texts and name not in self.all.deleted
            after = image_of(texts[name], before["mode"] if before else new_mode) if is_kept else None
            if before != after:
                yield Edit(str(self._source.file(name).path), before, after, tuple(fix_ids))

    def _stage_fix(self, fix: Fix) -> None:
        """Add a fix, or raise ChangedError with the reason to skip it."""
        own = Staged()
        for target in fix.relies_on:
            self._find(target)
            if self.all.spans.get(target.ref, "") is None:
                raise ChangedError(f"another fix removes memory {target.id}")
        for change in fix.changes:
            self._stage(change, fix, own)
        elsewhere = {file_of(target.ref) for target in fix.relies_on}
        elsewhere -= own.files if len(own.files) == 1 else set()
        if gone := elsewhere & self.all.deleted.keys():
            raise ChangedError(f"another fix removes {min(gone)}")
        if self._link_updater:
            self._link_updater.extend(own, self)
        for name in own.files - self._writable:
            require_writable(self._source.file(name).path)
            self._writable.add(name)

        self._needed.update(target.ref for target in fix.relies_on)
        self._needed_files |= elsewhere
        self.all.spans |= own.spans
        for ref, redactors in own.redacted.items():
            self.all.redacted.setdefault(ref, []).extend(redactors)
        self.all.deleted |= own.deleted
        self.all.repairs += own.repairs
        for name in own.files:
            self._fixes[name].append(fix.id)

    def texts(self, names: Sequence[str], pending: Staged | None = None) -> dict[str, str]:
        """These files with their memories' spans edited, as far as they exist."""
        spans: Mapping[str, str | None] = (
            ChainMap(pending.spans, self.all.spans) if pending else self.all.spans
        )
        refs: dict[str, list[str]] = {name: [] for name in names}
        for ref in {*spans, *self.all.redacted}:
            if (name := file_of(ref)) in refs:
                refs[name].append(ref)
        documents = filter(None, map(self._document, names))
        return {doc.file.name: self._render(doc, refs[doc.file.name], spans) for doc in documents}

    def _render(self, document: Document, refs: list[str], spans: Mapping[str, str | None]) -> str:
        removed, splices = [], []
        for ref in refs:
            entry = document.by_ref[ref]
            raw = spans.get(ref, document.exact[entry.start : entry.end])
            if raw is None:
                removed.append(entry)
                continue
            for redactor in self.all.redacted.get(ref, ()):
                raw = document.redacted(raw, redactor)
            splices.append((entry.start, entry.end, raw))
        return spliced(document.exact, [*splices, *(document.cuts(removed) if removed else ())])

    def _stage(self, change: Change, fix: Fix, own: Staged) -> None:
        capabilities = self._source.capabilities
        if kind_of(change) not in capabilities.changes:
            raise ChangedError(capabilities.read_only_because or f"this source cannot {kind_of(change)}")
        match change:
            case Retire():
                self._retire(change.target, change.successor, own)
            case Archive():
                self._retire(change.target, None, own, archived=True)
            case Rewrite():
                document, entry = self._find(change.target)
                self._set(entry, document.rewritten(entry, change.text, change.context), own)
            case Add():
                self._add(change, fix, own)
            case Redact():
                self._redact(change.target, self._redactors[change], own)
            case RepairIndex():
                own.repairs.append(change)

    def _retire(
        self, target: Target, successor: Target | None, own: Staged, *, archived: bool = False
    ) -> None:
        document, entry = self._find(target)
        name = document.file.name
        is_file = entry.memory.role == "file"
        if target.ref in self._needed or (is_file and name in self._needed_files):
            raise ChangedError(f"another fix relies on memory {target.id}")
        if is_file:
            own.deleted[name] = file_of(successor.ref) if successor else None
            own.files.add(name)
        else:
            if not archived:  # markup can go too, as its text is kept
                document.require_removable(entry)
            self._set(entry, None, own)

    def _add(self, change: Add, fix: Fix, own: Staged) -> None:
        if change.supersedes:
            document, entry = self._find(change.supersedes[0])
            document.require_removable(entry)
            self._set(entry, document.sibling(entry, change), own)
            for target in change.supersedes[1:]:
                self._retire(target, None, own)
            return
        document, entry = self._source.last_entry((fix.namespace, fix.owner))
        ref = entry.memory.ref
        raw = own.spans.get(ref, self.all.spans.get(ref, document.exact[entry.start : entry.end]))
        lead = "" if raw is None else raw + document.separator_after(entry)
        own.spans[ref] = lead + document.sibling(entry, change)
        own.files.add(document.file.name)

    def _redact(self, target: Target, redactor: Redactor, own: Staged) -> None:
        document, entry = self._find(target)
        redactions = {ref: [redactor] for ref in self._refs_with_secret(document, entry, redactor)}
        if not redactions:
            raise ChangedError(f"no secret that can be redacted was found in memory {target.id}")
        own.redacted.update(redactions)
        own.files.add(document.file.name)

    def _refs_with_secret(self, document: Document, target: MemorySpan, redactor: Redactor) -> Iterator[str]:
        entries = [target]
        if target.memory.role == "file":
            entries = [entry for entry in document.entries if entry is not target]
        for entry in entries:
            raw = document.exact[entry.start : entry.end]
            if document.redacted(raw, redactor) != raw:
                yield entry.memory.ref

    def _set(self, entry: MemorySpan, raw: str | None, own: Staged) -> None:
        ref = entry.memory.ref
        if self.all.spans.get(ref, raw) != raw:
            raise ChangedError(f"another fix changes memory {entry.memory.id}")
        own.spans[ref] = raw
        own.files.add(file_of(ref))

    def _find(self, target: Target) -> tuple[Document, MemorySpan]:
        document = self._document(file_of(target.ref))
        entry = document.by_ref.get(target.ref) if document else None
        if document is None or entry is None or entry.memory.version != target.version:
            raise ChangedError(f"memory {target.id} has changed since it was read")
        return document, entry
