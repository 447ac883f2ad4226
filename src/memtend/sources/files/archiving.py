"""What one batch of fixes adds to files' archives, or redacts in them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.model.archive import ArchiveEntry, Excerpt
from memtend.model.digest import digest
from memtend.model.errors import ChangedError, LimitError, SourceError
from memtend.model.fix import Archive, Fix
from memtend.model.limits import FILE_BYTES
from memtend.model.snapshot import FINDING_ID_LENGTH
from memtend.model.source import Edit, Image
from memtend.sources.files import archive, disk
from memtend.sources.files.document import Document, MemorySpan
from memtend.text.secrets import Redactor, secrets_by_value

if TYPE_CHECKING:
    from memtend.sources.files.staging import Staging


class Archiving:
    def __init__(self, staging: "Staging", fixes: Sequence[Fix]) -> None:
        self._staging, self._now = staging, datetime.now(UTC)
        self._archives: dict[Path, tuple[Image, list[ArchiveEntry], int]] = {}
        self._added: dict[str, list[tuple[Path, ArchiveEntry]]] = {}  # by fix
        self._searched: list[tuple[str, str, object]] = []  # a fix, a memory's id, and what may hold a secret
        self.refusals: dict[str, str] = {}
        for fix in fixes:
            try:
                self._added[fix.id] = list(self._entries(fix))
            except (ChangedError, SourceError, LimitError) as error:
                self.refusals[fix.id] = str(error).rstrip(".")
        if not self._searched:
            return
        # No check reads an archive, so a credential must not get into one.
        found = secrets_by_value([value for *_, value in self._searched])
        for (fix_id, memory, _), secrets in zip(self._searched, found, strict=True):
            if secrets:
                self.refusals.setdefault(fix_id, f"{memory} holds a credential: redact it before archiving")

    def _entries(self, fix: Fix) -> Iterator[tuple[Path, ArchiveEntry]]:
        changes = [change for change in fix.changes if isinstance(change, Archive)]
        by_file: defaultdict[Document, list[MemorySpan]] = defaultdict(list)
        for document, entry in (self._staging.find(change.target) for change in changes):
            by_file[document].append(entry)
        for document, entries in by_file.items():
            path, index_lines = self._opened(document), list[Excerpt]()
            if any(entry.memory.role == "file" for entry in entries):
                entries = document.entries
                index_lines = self._staging.ripples.index_lines(document) if self._staging.ripples else []
            self._searched += [(fix.id, f"memory {entry.memory.id}", entry.memory) for entry in entries]
            excerpts = document.excerpts(entries)
            around = {text for each in (*excerpts, *index_lines) for text in each.under}
            self._searched += [
                (fix.id, f"a heading or index line of {document.file.name}", text)
                for text in around | {line.text for line in index_lines}
            ]
            for excerpt in excerpts:
                if disk.legible(said := "".join([excerpt.text, *excerpt.under])) != said:
                    raise ChangedError(f"{document.file.location} is not valid UTF-8")
                id = digest(str(path), self._now.isoformat(), fix.id, excerpt)[:FINDING_ID_LENGTH]
                known = {"archived_at": self._now, "reason": changes[0].reason, "memory": excerpt}
                yield path, ArchiveEntry(id=id, index_lines=tuple(index_lines), **known)  # type: ignore[arg-type]

    def _opened(self, document: Document) -> Path:
        if (path := archive.archive_of(document.file.path)) not in self._archives:
            image, entries = archive.read(path)
            if obstacle := disk.obstacle_to_writing(path):
                raise ChangedError(obstacle)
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


def redactions(root: Path, secrets: frozenset[str], fixes: Collection[str]) -> Iterator[Edit]:
    """An archived text may repeat a secret that only a live memory shows to be one."""
    redactor = Redactor(secrets)
    for path in map(archive.archive_of, archive.archived_files(root)):
        before = disk.read_image(path)
        if before and (after := redactor(before)) != before:
            yield Edit(str(path), before, after, tuple(sorted(fixes)))
