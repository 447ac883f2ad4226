"""The credentials that `check` finds in a source, for keeping them out of the journal and its diffs."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from memtend.checks.context import Context
from memtend.engine.findings_cache import find_secrets
from memtend.engine.scan import ScanScope, read
from memtend.engine.workspace import Workspace
from memtend.model.digest import digest
from memtend.model.errors import MemtendError
from memtend.model.finding import Finding
from memtend.model.memory import Memory, strings_in
from memtend.model.progress import silent
from memtend.model.snapshot import Snapshot
from memtend.model.source import Address, Edit, Image, Namespace
from memtend.sources.files import disk
from memtend.sources.files.listing import MARKDOWN_SUFFIXES, RECORD_SUFFIXES
from memtend.sources.files.source import FileSource
from memtend.sources.protocol import Source
from memtend.text.cache import Cache
from memtend.text.secrets import Redactor, known_secrets
from memtend.text.secrets.names import Name

_CLOCK_SLACK = 0.05  # seconds by which a file's time may trail the clock


class Credentials:
    """Empty until `search` is called. A namespace that a scan has just found clean is not read again."""

    def __init__(self, workspace: Workspace, source: Source) -> None:
        self._workspace, self._source = workspace, source
        self.in_files = isinstance(source, FileSource)
        self.secrets: set[str] = set()
        self._holders: defaultdict[object, dict[str, list[Memory]]] = defaultdict(dict)
        self._searched: set[tuple[str, str]] = set()
        self._is_complete = False
        if (clean := workspace.secret_free.get(source.address.key)) and not self._written_since(clean.at):
            self._searched, self._is_complete = set(clean.namespaces), clean.whole

    def search(self, namespaces: Collection[tuple[str | None, str]]) -> None:
        """Search these (name, owner) pairs. A file may hold any namespace, so of files all are searched."""
        if self._is_complete:
            return
        if self.in_files or any(name is None for name, _ in namespaces):
            listed, self._is_complete = self._source.namespaces(), True
        else:
            listed = [Namespace(name or "", owner) for name, owner in namespaces]
        wanted = [each for each in listed if (each.name, each.owner) not in self._searched]
        self._searched.update((each.name, each.owner) for each in wanted)
        for snapshots in read(self._source, ScanScope(namespaces=wanted)):
            self._add(snapshots)

    def in_namespace_of(self, edit: Edit) -> Mapping[str, list[Memory]]:
        """The secrets of an edit's namespace, each with the memories that hold it."""
        return self._holders.get(None if self.in_files else (edit.namespace, edit.owner), {})

    def holders(self, edit: Edit, spelling: str) -> list[Memory]:
        """The memories of an edit's namespace that hold a secret, which may be given escaped."""
        by_secret = self.in_namespace_of(edit)
        spelled = (
            held for secret, held in by_secret.items() if Redactor([secret]).text(spelling) != spelling
        )
        return by_secret.get(spelling) or [memory for held in spelled for memory in held]

    def unit_of(self, memory: Memory) -> str:
        return memory.file if self.in_files and memory.file else memory.ref

    def aliases(self) -> dict[str, str]:
        """A version is a hash of the text, against which a password could be guessed. These replace them."""
        redact = Redactor(self.secrets)
        holders = (
            memory for by_secret in self._holders.values() for held in by_secret.values() for memory in held
        )
        return {m.version: digest(redact.text(m.id), redact.text(m.text)) for m in holders}

    def _add(self, snapshots: Sequence[Snapshot]) -> None:
        cache = self._workspace.cache
        context = Context(datetime.now(UTC), self._workspace.settings.check, cache, silent)
        found = [result for result in find_secrets(snapshots, context) if isinstance(result, Finding)]
        if not found:
            return
        files = {memory.file for finding in found for memory in finding.memories}
        # A topic file's whole body repeats its notes, and no finding lists it.
        bodies = {m.file: m for s in snapshots for m in s.memories if m.role == "file" and m.file in files}
        names = [Name(name) for finding in found for name in (finding.owner, finding.namespace)]
        known_secrets([memory for finding in found for memory in finding.memories], cache)  # one scanner call
        self.secrets.update(known_secrets(set(names), cache))
        for finding in found:
            place = None if self.in_files else (finding.namespace, finding.owner)
            holders = [*finding.memories, *(bodies[m.file] for m in finding.memories if m.file in bodies)]
            for secret in known_secrets(finding.memories, cache):
                # A database may keep a text in lower case too, for its keyword search.
                for spelling in {secret, secret if self.in_files else secret.lower()}:
                    self.secrets.add(spelling)
                    self._holders[place].setdefault(spelling, []).extend(holders)

    def _written_since(self, moment: float) -> bool:
        """A fix to a record is skipped if the record has changed, but the rest of a file may be new."""
        if not isinstance(source := self._source, FileSource):
            return False
        signatures = (disk.signature(source.folder / name) for name in source.names())
        return any(not seen or max(seen[-2:]) / 1e9 > moment - _CLOCK_SLACK for seen in signatures)


def secrets_in_edits(address: Address, edits: Sequence[Edit], cache: Cache) -> set[str]:
    """What `check` would find in these images. A column's name, say, shows only once a file is parsed."""
    images = ((edit.unit, image) for edit in edits for image in (edit.before, edit.after) if image)
    return set(
        known_secrets(
            [value for unit, image in images for value in parsed_image(address, unit, image)], cache
        )
    )


def parsed_image(address: Address, unit: str, image: Image) -> Iterator[object]:
    if not is_file_image(image):
        yield (fields := image.get("fields", image) if isinstance(image, dict) else image)
        yield from map(_decoded, strings_in(fields))
    elif disk.is_archive(Path(unit)):
        yield disk.text_of(image)
    else:
        yield from _memories(address, Path(unit), disk.exact_text_of(image))


def _decoded(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text) if text.lstrip()[:1] in ("{", "[") else None
    return None


def _memories(address: Address, path: Path, text: str) -> Sequence[object]:
    from memtend.sources.files.markdown.file_kind import file_kind_of
    from memtend.sources.files.markdown.notes import Notes
    from memtend.sources.files.records.document import ReadOptions
    from memtend.sources.files.records.formats import KINDS, format_of

    file, suffix = disk.File(path, path.name, path.name), path.suffix.lower()
    try:
        if suffix in RECORD_SUFFIXES or (suffix not in MARKDOWN_SUFFIXES and address.kind in KINDS):
            entries = format_of(path.name, text)(file, text, ReadOptions(address.options)).entries
        else:
            entries = Notes(file, text, file_kind_of("markdown", path.name, path)).entries
    except MemtendError:
        return [disk.printable(text)]
    return [entry.memory for entry in entries]


def is_file_image(image: Image) -> bool:
    return isinstance(image, dict) and image.keys() == {"text", "mode"}
