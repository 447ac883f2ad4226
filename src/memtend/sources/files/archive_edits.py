"""What one batch of fixes adds to files' archives, or redacts in them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, datetime
from itertools import compress
from pathlib import Path

from memtend.model.archive import ArchiveEntry, Excerpt
from memtend.model.digest import digest
from memtend.model.errors import ChangedError, LimitError, SourceError
from memtend.model.fix import Archive, Fix, Target
from memtend.model.limits import FILE_BYTES
from memtend.model.snapshot import FINDING_ID_LENGTH
from memtend.model.source import Edit, Image
from memtend.sources.files import archive, disk
from memtend.sources.files.document import Document, MemorySpan
from memtend.text.secrets import Redactor, secrets_by_value


class ArchiveAdditions:
    """`find` locates a fix's target, and `index_lines` gives the lines that list a file."""

    def __init__(
        self,
        fixes: Sequence[Fix],
        find: Callable[[Target], tuple[Document, MemorySpan]],
        index_lines: Callable[[Document], list[Excerpt]],
    ) -> None:
        self._find, self._index_lines, self._now = find, index_lines, datetime.now(UTC)
        self._archives: dict[Path, tuple[Image, list[ArchiveEntry], int]] = {}
        self._added: dict[str, list[tuple[Path, ArchiveEntry]]] = {}  # by fix
        self._to_scan: list[tuple[str, str, object]] = []  # a fix, a description, and what may hold a secret
        self._refusals: dict[str, str] = {}
        for fix in fixes:
            try:
                self._added[fix.id] = list(self._entries(fix))
            except (ChangedError, SourceError, LimitError) as error:
                self._refusals[fix.id] = str(error).rstrip(".")
        # No check reads an archive, so a credential must not get into one.
        found = secrets_by_value([value for *_, value in self._to_scan]) if self._to_scan else []
        for fix_id, what, _ in compress(self._to_scan, found):
            self._refusals.setdefault(fix_id, f"{what} holds a credential: redact it before archiving")

    def require_allowed(self, fix: Fix) -> None:
        if fix.id in self._refusals:
            raise ChangedError(self._refusals[fix.id])

    def _entries(self, fix: Fix) -> Iterator[tuple[Path, ArchiveEntry]]:
        changes = [change for change in fix.changes if isinstance(change, Archive)]
        by_file: defaultdict[Document, list[MemorySpan]] = defaultdict(list)
        for document, entry in (self._find(change.target) for change in changes):
            by_file[document].append(entry)
        for document, entries in by_file.items():
            path, lines, reason = self._load_archive(document), list[Excerpt](), changes[0].reason
            if any(entry.memory.role == "file" for entry in entries):
                entries, lines = document.entries, self._index_lines(document)
            self._to_scan += [(fix.id, f"memory {entry.memory.id}", entry.memory) for entry in entries]
            excerpts = document.excerpts(entries)
            around = {text for each in (*excerpts, *lines) for text in each.under} | {e.text for e in lines}
            self._to_scan += [(fix.id, f"a heading or index line of {document.file.name}", t) for t in around]
            for excerpt in excerpts:
                if disk.STRAY_BYTE.search("".join([excerpt.text, *excerpt.under])):
                    raise ChangedError(f"{document.file.location} is not valid UTF-8")
                id = digest(str(path), self._now.isoformat(), fix.id, excerpt)[:FINDING_ID_LENGTH]
                added = ArchiveEntry(
                    id=id, archived_at=self._now, reason=reason, memory=excerpt, index_lines=tuple(lines)
                )
                yield path, added

    def _load_archive(self, document: Document) -> Path:
        if (path := archive.archive_of(document.file.path)) not in self._archives:
            image, entries = archive.read(path)
            disk.require_writable(path)
            mode = document.file.path.stat().st_mode & (image["mode"] if image else 0o777)
            self._archives[path] = image, entries, mode
        return path

    def edits(self, staged: Collection[str]) -> Iterator[Edit]:
        """The archives' edits for the fixes with these ids."""
        by_archive: defaultdict[Path, list[tuple[str, ArchiveEntry]]] = defaultdict(list)
        for fix in staged:
            for path, entry in self._added.get(fix, ()):
                by_archive[path].append((fix, entry))
        for path, added in by_archive.items():
            before, entries, mode = self._archives[path]
            added.sort(key=lambda pair: pair[1].memory.line)
            after = archive.image_of([*entries, *(entry for _, entry in added)], mode)
            if len(disk.encode(disk.text_of(after))) > FILE_BYTES:
                raise LimitError(f"{path} would be larger than {FILE_BYTES >> 20} MB. Move it elsewhere.")
            yield Edit(str(path), before, after, tuple(dict.fromkeys(fix for fix, _ in added)))


def archive_redactions(root: Path, secrets: frozenset[str], fixes: Collection[str]) -> Iterator[Edit]:
    """An archived text may repeat a secret that only a live memory shows to be one."""
    redactor = Redactor(secrets)
    for path in map(archive.archive_of, archive.archived_files(root)):
        before = disk.read_image(path)
        if before and (after := redactor(before)) != before:
            yield Edit(str(path), before, after, tuple(sorted(fixes)))
