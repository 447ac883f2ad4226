"""A folder of Markdown memory, or one file. It is one namespace.

The parsers are imported late, since a folder that has not changed is only hashed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from memtend.model.digest import digest
from memtend.model.errors import ChangedError, LimitError, SourceError
from memtend.model.finding import Unchecked
from memtend.model.layout import Layout, MarkdownFile
from memtend.model.limits import MARKDOWN_BYTES
from memtend.model.snapshot import Repository, Snapshot
from memtend.model.source import DEFAULT_NAMESPACE, Capabilities, Namespace, SourceOptions
from memtend.sources.files.disk import File, encode, read_image
from memtend.sources.files.markdown import agents, hermes
from memtend.sources.files.markdown.agents import CORE_FILES, INDEX
from memtend.sources.files.markdown.folders import markdown_files, symlinked_files
from memtend.sources.files.project import absolute, is_slug_folder, is_stranded, repository_of
from memtend.sources.files.source import FileSource

if TYPE_CHECKING:
    from memtend.sources.fields import Place
    from memtend.sources.files.document import Document, MemorySpan, Outline
    from memtend.sources.files.markdown.load_limit import LoadLimit
    from memtend.sources.files.staging import LinkUpdater

_WRITABLE = Capabilities(changes=frozenset({"retire", "rewrite", "add", "archive", "redact", "repair-index"}))
_CODEX = Capabilities(
    read_only_because="Codex regenerates this folder; correct it with a note in extensions/ad_hoc/notes/."
)


class MarkdownSource(FileSource):
    byte_limit = MARKDOWN_BYTES

    def __init__(self, path: Path, options: SourceOptions) -> None:
        root = absolute(path)
        self.agent = agents.agent_of(root if root.is_dir() else root.parent)
        self._is_separated = agents.has_separators(root)
        if self._is_separated:
            self.agent = "hermes"
        elif root.is_file() and root.name not in CORE_FILES and self.agent != "codex":
            self.agent = "markdown"
        super().__init__(self.agent, path, options)
        self.capabilities = _CODEX if self.agent == "codex" else _WRITABLE

    def names(self) -> list[str]:
        if not self.is_folder:
            return [self.root.name]
        return [path.relative_to(self.root).as_posix() for path in markdown_files(self.root)]

    def parse(self, file: File, text: str, format: str = "") -> Document:
        from memtend.sources.files.markdown.excerpts import ArchivableNotes
        from memtend.sources.files.markdown.file_kind import file_kind_of
        from memtend.sources.files.markdown.hermes_file import HermesFile

        if format == "hermes" or self._has_entries(file):
            return HermesFile(file, text)
        return ArchivableNotes(file, text, file_kind_of(self.agent, file.name, file.path))

    def outlines(self, file: File, texts: Sequence[str]) -> Sequence[Outline]:
        from memtend.sources.files.markdown.hermes_file import HermesFile
        from memtend.sources.files.markdown.line_outline import LineOutline

        return [(HermesFile if self._has_entries(file) else LineOutline)(file, text) for text in texts]

    def _has_entries(self, file: File) -> bool:
        return self.agent == "hermes" and (self._is_separated or file.name in CORE_FILES)

    def namespaces(self) -> Sequence[Namespace]:
        return [Namespace(DEFAULT_NAMESPACE)]

    def read(self, namespaces: Sequence[Namespace]) -> Iterator[Snapshot]:
        if not any(namespace.name == DEFAULT_NAMESPACE for namespace in namespaces):
            return
        unreadable: list[Unchecked] = []
        documents = list(self.documents(unreadable))
        repository = self._repository()
        # A symlink's name may be a second subject of its target, which is then no copy of any other file.
        linked = set(self.symlinked([document.file.name for document in documents]))
        memories = [entry.memory for document in documents for entry in document.entries]
        yield Snapshot(
            source=self.address.key,
            namespace=DEFAULT_NAMESPACE,
            capabilities=self.capabilities,
            memories=[
                replace(m, section=m.id) if m.role == "file" and m.file in linked else m for m in memories
            ],
            unreadable=unreadable + [fault for document in documents for _, fault in document.unreadable],
            layout=self._layout(documents, complete=not unreadable),
            repository=Repository(str(repository)) if repository else None,
            instructions=agents.instructions_of(self.agent, self.folder, repository),
        )

    def stamp(self) -> str | None:
        try:
            names = self.names()
            contents = [*(self._state_of(self.file(name)) for name in names), self.symlinked(names)]
            repository = self._repository()
            instructions = agents.instructions_of(self.agent, self.folder, repository)
        except (SourceError, LimitError):
            return None  # reading will say why
        setting = (self.root.resolve(), self._is_separated, repository, self._is_stranded(), instructions)
        return digest(ascii((contents, setting)))

    def symlinked(self, names: Sequence[str]) -> list[str]:
        paths = [self.folder / name for name in names]
        return symlinked_files(paths, self.folder, self.folder.parent, self._repository())

    def _state_of(self, file: File) -> object:
        budget = agents.budget_of(self.agent, self.folder, file.name)
        return file, file.last_written(), budget, read_image(file.path, self.byte_limit)

    def _repository(self) -> Path | None:
        return None if self.agent in ("hermes", "codex") else repository_of(self.folder)

    def _is_stranded(self) -> bool:
        return is_slug_folder(self.folder.parent) and is_stranded(self.folder.parent)

    def lock(self) -> AbstractContextManager[object]:
        with ExitStack() as locks:
            for name in CORE_FILES if self.agent == "hermes" else ():
                locks.enter_context(hermes.locked(self.folder / name))
            return locks.pop_all()

    def _layout(self, documents: Sequence[Document], *, complete: bool) -> Layout:
        from memtend.sources.files.markdown.link_graph import LinkGraph

        graph = LinkGraph(documents)
        whole_folder = self.is_folder and complete  # else a file that was not read may be the missing one
        unlisted = graph.unlisted if whole_folder else {}
        return Layout(
            root=str(self.root),
            index=str(self.file(INDEX).path) if self.agent == "claude-code" else None,
            pages=[
                MarkdownFile(
                    path=str(page.file.path),
                    location=page.file.location,
                    size=len(encode(page.exact)),
                    is_log=page.file_kind.role == "log" or page.file_kind.is_journal,
                    frontmatter_fault=page.frontmatter.fault,
                    missing_entry=unlisted.get(name, ""),
                )
                for name, page in graph.pages.items()
            ],
            loaded=[file for document in documents if (file := self._load_limit().loaded(document))],
            dangling=[
                link for name in graph.pages for link in graph.dangling(name, whole_folder=whole_folder)
            ],
            overflows=list(filter(None, map(self._load_limit().overflow, documents))),
            project_missing=self._is_stranded(),
        )

    def last_entry(self, place: Place) -> tuple[Document, MemorySpan]:
        names = self.names()
        document = self.document(names[0] if len(names) == 1 else INDEX)
        for entry in reversed(document.entries) if document else ():
            if document and entry.memory.role == "note":
                return document, entry
        raise ChangedError(f"{self.name} has no obvious place for a new note")

    def link_updater(self) -> LinkUpdater:
        from memtend.sources.files.markdown.link_updates import MarkdownLinkUpdater

        return MarkdownLinkUpdater(self, self._load_limit(), lambda: self.symlinked(self.names()))

    def _load_limit(self) -> LoadLimit:
        from memtend.sources.files.markdown.load_limit import LoadLimit

        return LoadLimit(self.agent, self.folder, may_add_files=self.is_folder)
