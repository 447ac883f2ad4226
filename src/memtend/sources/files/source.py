"""Writing and reverting the text files of a source. A unit is a file."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.model.errors import ChangedError, LimitError, SourceError
from memtend.model.fix import Fix
from memtend.model.source import Capture, Edit, Image
from memtend.sources.files import disk
from memtend.sources.files.disk import File
from memtend.sources.files.project import git_root
from memtend.sources.files.reading import FileReader

if TYPE_CHECKING:
    from memtend.sources.files.document import Outline
    from memtend.sources.files.staging import LinkUpdater

_BACKUP_MARKS = (".bak", ".orig", ".old", ".backup", ".swp", "~")


class FileSource(FileReader):
    @abstractmethod
    def outlines(self, file: File, texts: Sequence[str]) -> Sequence[Outline]:
        """A file before an edit, after it and now, parsed only as far as undo needs."""

    def link_updater(self) -> LinkUpdater | None:
        """What keeps the links between files valid during one batch of fixes."""
        return None

    def capture(self, fixes: Sequence[Fix]) -> Capture:
        from memtend.sources.files import restoring, staging

        if restores := [c.target for fix in fixes for c in fix.changes if isinstance(c, restoring.Restore)]:
            return restoring.capture(self, restores)
        return staging.FileStaging(self, self.link_updater()).capture(fixes)

    def images(self, units: Collection[str]) -> Mapping[str, Image]:
        return {unit: disk.read_image(Path(unit)) for unit in units}

    def apply(self, edits: Sequence[Edit]) -> None:
        current = self.images([edit.unit for edit in edits])
        for edit in edits:
            if current[edit.unit] not in (edit.before, edit.after):
                raise ChangedError(f"{edit.unit} was written by something else in the meantime.")
        disk.remove_temporaries([Path(edit.unit) for edit in edits])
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
        from memtend.sources.files.text_revert import reverted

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
