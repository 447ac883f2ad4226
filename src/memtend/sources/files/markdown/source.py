"""A folder of Markdown memory, or one file. It is one namespace."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath

from memtend.model.digest import digest
from memtend.model.errors import ChangedError, LimitError, SourceError
from memtend.model.finding import Unchecked
from memtend.model.fix import Fix, RepairIndex
from memtend.model.layout import WHOLE_INDEX, Layout, Overflow, Page
from memtend.model.limits import MARKDOWN_BYTES
from memtend.model.snapshot import Repository, Snapshot
from memtend.model.source import Capabilities, Capture, Namespace, SourceOptions
from memtend.sources.fields import DEFAULT_NAMESPACE, Place
from memtend.sources.files.disk import encode, read_image
from memtend.sources.files.document import Document, Entry, File, Outline
from memtend.sources.files.markdown import agents, hermes
from memtend.sources.files.markdown.agents import CORE_FILES, INDEX, Budget
from memtend.sources.files.markdown.compact import compacted
from memtend.sources.files.markdown.folders import markdown_files
from memtend.sources.files.markdown.lines import Lines
from memtend.sources.files.markdown.links import Link
from memtend.sources.files.markdown.notes import Notes, last_written
from memtend.sources.files.markdown.relink import relinked
from memtend.sources.files.markdown.survey import Survey, linkable, relative
from memtend.sources.files.project import absolute, is_slug_folder, is_stranded, repository_of
from memtend.sources.files.runs import newline_of
from memtend.sources.files.source import FileSource
from memtend.sources.files.staging import Staged, Staging
from memtend.text import probes

_WRITABLE = Capabilities(changes=frozenset({"retire", "rewrite", "add", "redact", "repair-index"}))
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
        self._surveyed: Survey | None = None

    def names(self) -> list[str]:
        if not self.is_folder:
            return [self.root.name]
        return [path.relative_to(self.root).as_posix() for path in markdown_files(self.root)]

    def parse(self, file: File, text: str) -> Document:
        if self._has_entries(file):
            return hermes.Entries(file, text)
        return Notes(file, text, agents.purpose_of(self.agent, file.name, file.path))

    def outlines(self, file: File, texts: Sequence[str]) -> Sequence[Outline]:
        return [(hermes.Entries if self._has_entries(file) else Lines)(file, text) for text in texts]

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
        yield Snapshot(
            source=self.address.key,
            namespace=DEFAULT_NAMESPACE,
            capabilities=self.capabilities,
            memories=[entry.memory for document in documents for entry in document.entries],
            unreadable=unreadable + [fault for document in documents for _, fault in document.unreadable],
            layout=self._layout(documents, complete=not unreadable),
            repository=Repository(str(repository)) if repository else None,
            instructions=agents.instructions_of(self.agent, self.folder, repository),
        )

    def stamp(self) -> str | None:
        try:
            files = [self.file(name) for name in self.names()]
            contents = [
                (f, last_written(f), self._budget(f.name), read_image(f.path, self.byte_limit)) for f in files
            ]
            repository = self._repository()
            instructions = agents.instructions_of(self.agent, self.folder, repository)
        except (SourceError, LimitError):
            return None  # reading will say why
        setting = (self.root.resolve(), self._is_separated, repository, self._is_stranded(), instructions)
        return digest(ascii((contents, setting)))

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
        survey = _survey(documents)
        whole_folder = self.is_folder and complete  # else a file that was not read may be the missing one
        unlisted = survey.unlisted if whole_folder else {}
        return Layout(
            root=str(self.root),
            index=str(self.file(INDEX).path) if self.agent == "claude-code" else None,
            pages=[
                Page(
                    path=str(page.file.path),
                    location=page.file.location,
                    size=len(encode(page.exact)),
                    is_log=page.purpose.role == "log" or page.purpose.is_journal,
                    frontmatter_fault=page.frontmatter.fault,
                    missing_entry=unlisted.get(name, ""),
                )
                for name, page in survey.pages.items()
            ],
            dangling=[
                link for name in survey.pages for link in survey.dangling(name, whole_folder=whole_folder)
            ],
            overflows=list(filter(None, map(self._overflow, documents))),
            stranded=self._is_stranded(),
        )

    def _budget(self, name: str) -> Budget | None:
        return agents.budget_of(self.agent, self.folder, name)

    def _excess(self, document: Document) -> tuple[int, str] | None:
        budget = self._budget(document.file.name)
        body_line = document.frontmatter.end if isinstance(document, Notes) else 0
        return budget.overflow(document.text, body_line) if budget else None

    def _overflow(self, document: Document) -> Overflow | None:
        if not (excess := self._excess(document)):
            return None
        file, (line, reason) = document.file, excess
        compactable = self._compacted(document) is not None
        location = f"{file.location}:{line}"
        return Overflow(
            file=str(file.path), location=location, line=line, reason=reason, compactable=compactable
        )

    def _compacted(self, index: Document) -> tuple[str, str] | None:
        budget = self._budget(index.file.name)
        if not (isinstance(index, Notes) and index.purpose.is_index and budget and self._excess(index)):
            return None
        result = compacted(index, budget, self._spare_name())
        return result if result and (self.is_folder or not result[1]) else None

    def _spare_name(self) -> str:
        names = (f"MEMORY-more{f'-{number}' if number > 1 else ''}.md" for number in count(1))
        return next(name for name in names if not probes.exists(self.folder / name))

    def last_entry(self, place: Place) -> tuple[Document, Entry]:
        names = self.names()
        document = self.document(names[0] if len(names) == 1 else INDEX)
        for entry in reversed(document.entries) if document else ():
            if document and entry.memory.role == "note":
                return document, entry
        raise ChangedError(f"{self.name} has no obvious place for a new note")

    def capture(self, fixes: Sequence[Fix]) -> Capture:
        self._surveyed = None
        return super().capture(fixes)

    @property
    def _survey(self) -> Survey:
        if self._surveyed is None:
            self._surveyed = _survey(list(self.documents([])))
        return self._surveyed

    def review(self, own: Staged, staging: Staging) -> None:
        for name in own.deleted:
            linking = self._survey.inbound.get(name, set())
            if any(self._survey.pages[other].purpose.role == "instruction" for other in linking):
                raise ChangedError(f"an instruction file links to {name}")
            own.files |= linking
        for repair in own.repairs:
            own.files |= self._files_for(repair)
        adds_lines = any(repair.action == "add" for repair in own.repairs)
        grows = adds_lines or any(own.spans.values())
        for name in own.files if grows else ():
            if self._budget(name) and (document := self.document(name)):
                if self._excess(document) and not adds_lines:
                    continue
                text = staging.texts([name], own)[name]
                text = _with_lines(
                    text, [r.new for r in (*staging.all.repairs, *own.repairs) if r.action == "add"]
                )
                if excess := self._excess(self.parse(document.file, text)):
                    raise ChangedError(f"there is no room: {name} then {excess[1]}")

    def _files_for(self, repair: RepairIndex) -> set[str]:
        """The files that a repair writes, if it is still called for."""
        name, survey = self._name_of(repair), self._survey
        if name not in survey.pages and os.path.lexists(self.folder / name):
            raise ChangedError(f"{name} cannot be read, or is a symlink that leads out of the folder")
        if repair.entry == WHOLE_INDEX:
            if name in survey.pages and self._compacted(survey.pages[name]):
                return {name, self._spare_name()}
        elif repair.action == "add":
            if survey.unlisted.get(survey.names.get(repair.entry, "")) == repair.new:
                return {name}
        elif (name, repair.entry) in survey.missing:
            return {name}
        raise ChangedError(f"{name} or the files that it lists have changed since they were read")

    def _name_of(self, repair: RepairIndex) -> str:
        return self._survey.names.get(repair.index, INDEX)

    def finish(self, texts: dict[str, str], staged: Staged) -> None:
        if not staged.deleted and not staged.repairs:
            return
        repairs: dict[str, list[RepairIndex]] = {}
        for repair in staged.repairs:
            repairs.setdefault(self._name_of(repair), []).append(repair)
        for name in {*texts, *repairs} - staged.deleted.keys():
            own = repairs.get(name, [])
            if name in texts and isinstance(page := self.parse(self.file(name), texts[name]), Notes):
                mended = {
                    r.entry: linkable(r.new) for r in own if r.action != "add" and r.entry != WHOLE_INDEX
                }
                texts[name] = relinked(page, partial(self._new_target, name, staged, mended, set()))
            if lines := [repair.new for repair in own if repair.action == "add"]:
                texts[name] = _with_lines(texts.get(name, ""), lines)
            if any(repair.entry == WHOLE_INDEX for repair in own):
                texts[name], tail = self._compacted(self.parse(self.file(name), texts[name])) or (
                    texts[name],
                    "",
                )
                if tail:
                    texts[self._spare_name()] = tail

    def _new_target(
        self, origin: str, staged: Staged, mended: dict[str, str], listed: set[str], link: Link
    ) -> str | None:
        """Where a link leads once the deleted files are gone. An index lists their successors once."""
        survey = self._survey
        targets = survey.targets(origin, link)
        if not targets or targets - staged.deleted.keys():
            return mended.get(link.target)
        successor = staged.deleted[min(targets)]
        if successor is None or successor == origin:
            return ""
        if survey.pages[origin].purpose.is_index:
            if successor in listed or origin in survey.inbound.get(successor, ()):
                return ""
            listed.add(successor)
        return PurePosixPath(successor).stem if link.is_wiki else linkable(relative(successor, origin))


def _survey(documents: Sequence[Document]) -> Survey:
    return Survey({document.file.name: document for document in documents if isinstance(document, Notes)})


def _with_lines(text: str, lines: Sequence[str]) -> str:
    newline = newline_of(text)
    if not lines or text.endswith(("\n", "\r")) or not text:
        return text + "".join(line + newline for line in lines)
    return text + "".join(newline + line for line in lines)
