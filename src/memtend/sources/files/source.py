"""What all sources made of text files share. A unit is a file."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.model.errors import ChangedError, LimitError, SourceError
from memtend.model.finding import Unchecked
from memtend.model.fix import Fix
from memtend.model.limits import FILE_BYTES
from memtend.model.source import Address, Capture, Edit, Image, Skipped, SourceOptions
from memtend.sources.files import disk
from memtend.sources.files.disk import File
from memtend.sources.files.project import absolute, git_root
from memtend.sources.protocol import Source

if TYPE_CHECKING:
    from memtend.sources.fields import Place
    from memtend.sources.files.document import Document, MemorySpan, Outline
    from memtend.sources.files.staging import LinkUpdater

_BACKUP_MARKS = (".bak", ".orig", ".old", ".backup", ".swp", "~")
_PRIVATE = 0o600


class FileSource(Source, ABC):
    byte_limit = FILE_BYTES

    def __init__(self, kind: str, path: Path, options: SourceOptions) -> None:
        self.name = disk.legible(str(path))
        self.root = absolute(path)
        self.address = Address(kind, str(self.root), options)
        self.is_folder = self.root.is_dir()
        self.folder = self.root if self.is_folder else self.root.parent
        self._documents: dict[str, tuple[Image, Document]] = {}

    @abstractmethod
    def names(self) -> list[str]:
        """The files that the source has now, as paths inside it."""

    @abstractmethod
    def parse(self, file: File, text: str) -> Document: ...

    @abstractmethod
    def parse_as(self, format: str, file: File, text: str) -> Document:
        """Parse a file in order to restore an excerpt of this format to it."""

    @abstractmethod
    def last_entry(self, place: Place) -> tuple[Document, MemorySpan]:
        """The memory after which a new one goes. Raises ChangedError if there is no such place."""

    @abstractmethod
    def outlines(self, file: File, texts: Sequence[str]) -> Sequence[Outline]:
        """A file before an edit, after it and now, parsed only as far as undo needs."""

    def ripples(self) -> LinkUpdater | None:
        """What follows from one batch of fixes beyond the memories that they name."""
        return None

    def file(self, name: str) -> File:
        location = str(Path(self.name, name)) if self.is_folder else self.name
        return File((self.folder / name).resolve(), name, location)

    def document(self, name: str) -> Document | None:
        """The file as it is now. It is parsed again only if it has changed."""
        file = self.file(name)
        if self.is_folder and not file.path.is_relative_to(self.root.resolve()):
            raise SourceError(
                f"{file.location} is a symlink that leads out of the folder; name it to check it."
            )
        image = disk.read_image(file.path, self.byte_limit)
        if image is None:
            self._documents.pop(name, None)
            return None
        if name not in self._documents or self._documents[name][0] != image:
            if disk.is_wide_or_binary(text := disk.exact_text_of(image)):
                raise SourceError(f"{file.location} is not UTF-8 text; save it as UTF-8.")
            self._documents[name] = image, self.parse(file, text)
        return self._documents[name][1]

    def documents(self, unreadable: list[Unchecked]) -> Iterator[Document]:
        """Read every file. In a folder, one that cannot be read does not stop the rest."""
        if not self.root.exists():
            raise SourceError(f"{self.name} does not exist.")
        for name in self.names():
            try:
                if name != disk.legible(name):
                    raise SourceError("its name is not valid UTF-8")
                if document := self.document(name):
                    yield document
            except (SourceError, LimitError) as error:
                if not self.is_folder:
                    raise
                unreadable.append(Unchecked(disk.legible(self.file(name).location), str(error).rstrip(".")))

    def capture(self, fixes: Sequence[Fix]) -> Capture:
        from memtend.sources.files import archiving
        from memtend.sources.files.document import Restore
        from memtend.sources.files.staging import Staging

        if restores := [c.target for fix in fixes for c in fix.changes if isinstance(c, Restore)]:
            from memtend.sources.files import restoring

            return restoring.capture(self, restores)

        @cache
        def document(name: str) -> Document | None:
            try:
                return self.document(name)
            except (SourceError, LimitError):
                return None  # it was readable once, so its fixes are skipped as changed

        staging = Staging(self, document, ripples := self.ripples())
        staging.find_secrets(fixes)
        archives = archiving.Archiving(staging, fixes)
        skipped = []
        for fix in fixes:
            try:
                if fix.id in archives.refusals:
                    raise ChangedError(archives.refusals[fix.id])
                staging.stage(fix)
            except ChangedError as error:
                skipped.append(Skipped(fix.id, str(error)))
        texts = staging.texts(list(staging.fixes))
        if ripples:
            ripples.finish(texts, staging.all)
        edits = []
        for name, fix_ids in staging.fixes.items():
            before = self._documents[name][0] if document(name) else None
            after = None
            if name in texts and name not in staging.all.deleted:
                after = disk.image_of(texts[name], before["mode"] if before else self._usual_mode())
            if before != after:
                edits.append(Edit(str(self.file(name).path), before, after, tuple(fix_ids)))
        # New files first and deletions last, so that a link always leads somewhere.
        edits.sort(key=lambda edit: (edit.after is None, edit.before is not None))
        made = dict.fromkeys(fix for edit in edits for fix in edit.fixes)
        edits[:0] = archives.edits(made)  # before the text leaves its file
        if staging.all.redacted:
            edits += archiving.redactions(self.root, staging.secrets, made)
        return Capture(edits, skipped, staging.secrets if staging.all.redacted else frozenset())

    def _usual_mode(self) -> int:
        return min((int(image["mode"]) for image, _ in self._documents.values()), default=_PRIVATE)

    def images(self, units: Collection[str]) -> Mapping[str, Image]:
        return {unit: disk.read_image(Path(unit)) for unit in units}

    def apply(self, edits: Sequence[Edit]) -> None:
        current = self.images([edit.unit for edit in edits])
        for edit in edits:
            if current[edit.unit] not in (edit.before, edit.after):
                raise ChangedError(f"{edit.unit} was written by something else in the meantime.")
        disk.clear_drafts([Path(edit.unit) for edit in edits])
        for edit in edits:
            if current[edit.unit] != edit.after:
                disk.replace(Path(edit.unit), edit.before, edit.after)

    def revert(self, edit: Edit, current: Image) -> Image:
        if current in (edit.before, edit.after):
            return edit.before
        from memtend.sources.files import archive

        path = Path(edit.unit)
        if disk.is_archive(path):
            return archive.reverted(path, edit.before, edit.after, current)
        if current is None:
            raise ChangedError(f"{path.name} has been deleted since")
        if edit.before is None or edit.after is None:
            # An edit that deleted the file is absent if the old text stands there, perhaps with more.
            if edit.before and disk.exact_text_of(edit.before).strip() in disk.exact_text_of(current):
                return current
            raise ChangedError(f"{path.name} has been written since")
        texts = [disk.exact_text_of(image) for image in (edit.before, edit.after, current)]
        if texts[2] in texts[:2]:
            return disk.image_of(texts[0], current["mode"])
        from memtend.sources.files.revert import reverted

        file = File(path, path.name if self.is_folder else self.root.name, path.name)
        try:
            documents = self.outlines(file, texts)
        except (SourceError, LimitError) as error:
            raise ChangedError(str(error)) from error
        merged = reverted(*documents)
        archive.require_restored(path, texts[0], texts[1], merged)
        return disk.image_of(merged, current["mode"])

    def scrub(self, secrets: Collection[str]) -> Sequence[str]:
        copies = []
        if repository := git_root(self.root.resolve()):
            copies.append(f"the git history of {repository}, and its clones")
        paths = [self.file(name).path for name in self.names()]
        stems = {path.stem for path in paths}
        for folder in {path.parent for path in paths}:
            copies += sorted(
                f"the backup {path}"
                for path in folder.iterdir()
                if any(mark in path.name for mark in _BACKUP_MARKS)
                and any(path.name.lstrip(".").startswith(stem) for stem in stems)
            )
        return [*copies, f"any backups of {self.name}, and transcripts of sessions that loaded it"]

    def close(self) -> None:
        self._documents.clear()
