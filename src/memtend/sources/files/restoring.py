"""Bringing memories back from a file's archive."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath

from memtend.model.archive import WHOLE_FILE, ArchiveEntry, Excerpt
from memtend.model.errors import ChangedError, LimitError, SourceError
from memtend.model.fix import Archive, Fix, Target
from memtend.model.source import Capture, Edit, Image, Skipped
from memtend.sources.files import archive, disk
from memtend.sources.files.reading import FileReader

_Selected = tuple[ArchiveEntry, Excerpt]


class Restore(Archive, frozen=True):
    """The reverse of archiving. Its target has an archive entry's id, and its file's name as ref."""


def restoration(file: Path, entry: ArchiveEntry, within: Path) -> tuple[Path, Fix]:
    """The file or folder to write, and the fix. Index lines go back only inside the named folder."""
    depth = len(PurePosixPath(entry.memory.file).parts)
    folders = file.parents[depth - 1 : depth] if entry.index_lines else ()
    root = next((folder for folder in folders if folder.is_relative_to(within) and folder.is_dir()), file)
    name = file.name if root == file else file.relative_to(root).as_posix()
    return root, Fix("review", "Restore this memory", (Restore(Target(entry.id, name, "")),), id=entry.id)


def capture(source: FileReader, targets: Sequence[Target]) -> Capture:
    """Files are written before their archives. One archive gives back all that is asked, or nothing."""
    ids: defaultdict[str, set[str]] = defaultdict(set)
    for target in targets:
        ids[target.ref].add(target.id)
    edits, emptied, skipped = [], [], []
    index_lines: defaultdict[str, list[_Selected]] = defaultdict(list)
    for name, wanted in ids.items():
        try:
            before, entries = archive.read(path := archive.archive_of(source.file(name).path))
            if not (chosen := [entry for entry in entries if entry.id in wanted]):
                raise ChangedError("it is no longer in the archive")
            disk.require_writable(path)
            edits.append(_edit(source, name, [(entry, entry.memory) for entry in chosen]))
        except (ChangedError, SourceError, LimitError) as error:
            skipped += [Skipped(id, str(error).rstrip(".")) for id in sorted(wanted)]
            continue
        after = archive.image_of([entry for entry in entries if entry.id not in wanted], before["mode"])
        emptied.append(Edit(str(path), before, after, edits[-1].fixes))
        for entry in chosen:
            for line in entry.index_lines:
                index_lines[line.file].append((entry, line))
    edits += _index_edits(source, index_lines, {edit.unit: edit for edit in edits})
    return Capture([*{edit.unit: edit for edit in edits}.values(), *emptied], skipped)


def _index_edits(
    source: FileReader, lines: dict[str, list[_Selected]], made: dict[str, Edit]
) -> Iterator[Edit]:
    """If an index is gone, `structure` offers to list the file anew."""
    for name in filter(lines.__contains__, source.names()):
        earlier = made.get(str(source.file(name).path))
        text = disk.text_of(earlier.after) if earlier else getattr(source.document(name), "text", "")
        # Two files may have shared one line, and a line may have been written again since.
        present = set(text.replace("\r\n", "\n").split("\n"))
        missing = {line.text: (e, line) for e, line in lines[name] if not present >= {*line.text.split("\n")}}
        if missing:
            yield _edit(source, name, list(missing.values()), earlier)


def _edit(source: FileReader, name: str, wanted: list[_Selected], earlier: Edit | None = None) -> Edit:
    file = source.file(name)
    disk.require_writable(file.path)
    before = disk.read_image(file.path, source.byte_limit)
    image: Image = earlier.after if earlier else before
    # Positions were counted before each batch, so the latest batch goes back first.
    wanted.sort(key=lambda pair: (-pair[0].archived_at.timestamp(), pair[1].line, pair[1].position))
    for _, batch in groupby(wanted, lambda pair: (pair[0].archived_at, pair[1].format)):
        excerpts = [excerpt for _, excerpt in batch]
        text, first = disk.exact_text_of(image) if image else "", excerpts[0]
        if first.format != WHOLE_FILE:
            if disk.is_wide_or_binary(text):
                raise ChangedError(f"{file.location} is not UTF-8 text")
            text = source.parse(file, text, first.format).restored(excerpts)
            image = disk.image_of(text, image["mode"] if image else 0o600)
        elif image is None:
            image = disk.image_of(first.exact, int(first.mode or "600", 8) & 0o777)
        elif text != first.exact:
            raise ChangedError(f"there is a new {file.location}; rename it first")
    fixes = (*(earlier.fixes if earlier else ()), *(entry.id for entry, _ in wanted))
    return Edit(str(file.path), before, image, tuple(dict.fromkeys(fixes)))
