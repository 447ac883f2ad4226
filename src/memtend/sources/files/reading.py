"""Reading and parsing the text files of a source."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.model.errors import LimitError, SourceError
from memtend.model.finding import Unchecked
from memtend.model.limits import FILE_BYTES
from memtend.model.source import Address, Image, SourceOptions
from memtend.sources.files import disk
from memtend.sources.files.disk import File
from memtend.sources.files.project import absolute
from memtend.sources.protocol import Source

if TYPE_CHECKING:
    from memtend.sources.fields import Place
    from memtend.sources.files.document import Document, MemorySpan


class FileReader(Source, ABC):
    byte_limit = FILE_BYTES

    def __init__(self, kind: str, path: Path, options: SourceOptions) -> None:
        self.name = disk.printable(str(path))
        self.root = absolute(path)
        self.address = Address(kind, str(self.root), options)
        self.is_folder = self.root.is_dir()
        self.folder = self.root if self.is_folder else self.root.parent
        self.parsed: dict[str, tuple[Image, Document]] = {}  # by name

    @abstractmethod
    def names(self) -> list[str]:
        """The files that the source has now, as paths inside it."""

    @abstractmethod
    def parse(self, file: File, text: str, format: str = "") -> Document:
        """`format` is that of an excerpt which is to be restored to the file."""

    @abstractmethod
    def last_entry(self, place: Place) -> tuple[Document, MemorySpan]:
        """The memory after which a new one goes. Raises ChangedError if there is no such place."""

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
            self.parsed.pop(name, None)
            return None
        if name not in self.parsed or self.parsed[name][0] != image:
            if disk.is_wide_or_binary(text := disk.exact_text_of(image)):
                raise SourceError(f"{file.location} is not UTF-8 text; save it as UTF-8.")
            self.parsed[name] = image, self.parse(file, text)
        return self.parsed[name][1]

    def documents(self, unreadable: list[Unchecked]) -> Iterator[Document]:
        """Read every file. In a folder, one that cannot be read does not stop the rest."""
        if not self.root.exists():
            raise SourceError(f"{self.name} does not exist.")
        for name in self.names():
            try:
                if name != disk.printable(name):
                    raise SourceError("its name is not valid UTF-8")
                if document := self.document(name):
                    yield document
            except (SourceError, LimitError) as error:
                if not self.is_folder:
                    raise
                unreadable.append(Unchecked(disk.printable(self.file(name).location), str(error).rstrip(".")))

    def close(self) -> None:
        self.parsed.clear()
