"""The path and format of a file's archive.

Claude Code and OpenClaw take in every .md file below their folder, hidden or not, and Serena lists
every file at the top of its own. So an archive is a YAML file in a hidden subfolder. Cline and its
forks load whatever is in a folder of rules, so that folder's archives lie beside it.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import msgspec
import yaml

from memtend.model.archive import ArchiveEntry
from memtend.model.errors import ChangedError, SourceError
from memtend.model.source import Image
from memtend.sources.files import disk
from memtend.sources.files.disk import ARCHIVE_FOLDER
from memtend.sources.files.listing import SKIPPED_FOLDERS

_HEADER = "# Archived memories. To bring one back: memtend archive restore ID\n"


def archive_of(file: Path) -> Path:
    """The archive of a file whose path is resolved."""
    folder = next(filter(_holds_rules, reversed(file.parents)), file).parent
    name = file.relative_to(folder).as_posix().replace("%", "%25").replace("/", "%2F")
    return folder / ARCHIVE_FOLDER / f"{name}.yaml"


def _holds_rules(folder: Path) -> bool:
    is_rules = folder.name.partition("-")[0] == "rules" and folder.parent.name.startswith(".")
    return is_rules or folder.name == ".clinerules"


def archived_files(place: Path) -> list[Path]:
    """The files at or below a path that have an archive. They need not exist any more."""
    place = place.resolve()
    folders = {archive_of(place).parent, archive_of(place / "any").parent}
    for parent, inner, _ in os.walk(place):
        if ARCHIVE_FOLDER in inner:
            folders.add(Path(parent, ARCHIVE_FOLDER))
        inner[:] = set(inner) - SKIPPED_FOLDERS - {".git"}
    files = {
        archive: (folder.parent / unquote(archive.stem)).resolve()
        for folder in folders
        for archive in folder.glob("*.yaml")
    }
    # An archive in a cloned repository must not reach another file through a link or its name.
    return sorted(f for a, f in files.items() if f.is_relative_to(place) and archive_of(f) == a.resolve())


def read(archive: Path) -> tuple[Image, list[ArchiveEntry]]:
    if archive.resolve() != archive:
        raise SourceError(f"The archive {archive} is behind a symlink.")
    image = disk.read_image(archive)
    return image, _entries(archive, image)


def _entries(archive: Path, image: Image) -> list[ArchiveEntry]:
    try:
        loaded = yaml.load(disk.text_of(image), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        return msgspec.convert(loaded or [], list[ArchiveEntry])
    except (yaml.YAMLError, ValueError, msgspec.ValidationError) as error:
        # PyYAML's own message would quote the text.
        cause = f"line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else error
        raise SourceError(f"The archive {archive} is damaged ({cause}). Mend it, or move it.") from error


def image_of(entries: Sequence[ArchiveEntry], mode: int) -> Image:
    """Only its owner may read an archive, since it may not get the group that the original has."""
    if not entries:
        return None
    text = yaml.dump(
        msgspec.to_builtins(entries), None, _Dumper, allow_unicode=True, sort_keys=False, width=1e9
    )
    return disk.image_of(_HEADER + text, mode & 0o600)


def reverted(archive: Path, before: Image, after: Image, current: Image) -> Image:
    """The archive without one edit, and with the entries that came or went since."""
    try:
        was, became, now = ({e.id: e for e in _entries(archive, image)} for image in (before, after, current))
    except SourceError as error:
        raise ChangedError(str(error)) from error
    kept = {id: entry for id, entry in now.items() if id in was or id not in became}
    kept |= {id: entry for id, entry in was.items() if id not in became and id not in now}
    if kept == now:
        return current
    return image_of(sorted(kept.values(), key=lambda entry: entry.archived_at), (current or before)["mode"])


def require_restored(file: Path, before: str, after: str, undone: str) -> None:
    """Undo leaves out the records of a user who has none left, and then they must stay in the archive."""
    with suppress(SourceError):  # undoing the archive's own edit reports it
        for entry in read(archive_of(file))[1]:
            if (text := entry.memory.exact) not in undone and text not in after and text in before:
                raise ChangedError(f"{file.name} has no place for it now; try `memtend archive restore`")


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        # YAML takes these three for line ends, and keeps them only if they are escaped.
        style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if re.search("[\n']", text) else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_row(self, row: tuple[object, ...]) -> yaml.SequenceNode:
        is_flat = all(isinstance(item, int | str) for item in row)
        return self.represent_sequence("tag:yaml.org,2002:seq", row, flow_style=is_flat)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(tuple, _Dumper.represent_row)
