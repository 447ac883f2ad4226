"""The links between the files of a memory folder."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

from memtend.model import layout
from memtend.sources.field_names import name_key
from memtend.sources.files.document import Document
from memtend.sources.files.markdown.links import Link
from memtend.sources.files.markdown.notes import Notes
from memtend.text import probes

_TYPE_PREFIX = re.compile(r"^(?:user|feedback|project|reference)[-_]")
_WORD = re.compile(r"[\w./-]+")
_SUMMARY_LENGTH = 150


class LinkGraph:
    def __init__(self, documents: Iterable[Document]) -> None:
        self.pages = {page.file.name: page for page in documents if isinstance(page, Notes)}
        self._by_title: defaultdict[str, set[str]] = defaultdict(set)
        self._by_file_name: defaultdict[str, set[str]] = defaultdict(set)
        for name, page in self.pages.items():
            path = PurePosixPath(name)
            self._by_file_name[name_key(path.name)].add(name)
            titles = (str(path.with_suffix("")), path.stem, _TYPE_PREFIX.sub("", path.stem))
            for title in filter(None, map(name_key, (*titles, page.frontmatter.text("name")))):
                self._by_title[title].add(name)

    def targets(self, origin: str, link: Link) -> set[str]:
        """The files of the folder that a link in `origin` leads to."""
        if link.is_wiki:
            return self._by_title.get(name_key(link.target.removesuffix(".md")), set())
        folder = self.pages[origin].file.path.parent
        return {name} if (name := self.names.get(os.path.normpath(folder / link.target))) else set()

    @cached_property
    def names(self) -> dict[str, str]:
        """Each file's name in the folder, by its absolute path."""
        return {str(page.file.path): name for name, page in self.pages.items()}

    @cached_property
    def inbound(self) -> dict[str, set[str]]:
        """For each file, those that link to it."""
        found = defaultdict(set)
        for name, page in self.pages.items():
            for _, link in page.links:
                for target in self.targets(name, link):
                    found[target].add(name)
        return found

    def dangling(self, name: str, *, whole_folder: bool) -> Iterator[layout.DanglingLink]:
        """A file's links to memory files that are not there. Paths out of the folder are `dead-path`'s."""
        page = self.pages[name]
        counted, line = 0, 1
        for entry, link in page.links:
            if self.targets(name, link) or entry.memory.role in ("log", "instruction"):
                continue
            if link.is_bare and "/" in "".join(entry.memory.heading):
                continue  # under "Moved to docs/", a name is that of a file in another folder
            if link.is_wiki:
                if not whole_folder or PurePosixPath(link.target).suffix.lower() in (".png", ".jpg", ".pdf"):
                    continue
            elif probes.exists(page.file.path.parent / link.target) or not self._is_inner(page, link):
                continue
            counted, line = link.span[0], line + page.text.count("\n", counted, link.span[0])
            file_name = name_key(PurePosixPath(link.target).name)
            alike = () if link.is_wiki else self._by_file_name.get(file_name, ())
            yield layout.DanglingLink(
                file=str(page.file.path),
                line=entry.memory.line or line,
                location=f"{page.file.location}:{line}",
                target=link.target,
                in_index=page.file_kind.is_index,
                meant=relative(min(alike), name) if len(alike) == 1 else "",
            )

    @cached_property
    def missing(self) -> set[tuple[str, str]]:
        """Each file with each target of its dangling links."""
        return {(name, link.target) for name in self.pages for link in self.dangling(name, whole_folder=True)}

    @staticmethod
    def _is_inner(page: Notes, link: Link) -> bool:
        path = PurePosixPath(link.target)
        if link.target.startswith(("/", "~", "..", "\\")):
            return False
        if link.is_bare:
            return len(path.parts) == 1 and not path.stem.isupper()  # a bare README.md is the project's
        return page.file_kind.is_index or probes.is_folder(page.file.path.parent / path.parent)

    @cached_property
    def unlisted(self) -> dict[str, str]:
        """The topic files that no index names, each with a line that would list it."""
        indexes = {name for name, page in self.pages.items() if page.file_kind.is_index}
        text = unquote("\n".join(self.pages[name].text for name in indexes))
        words = {word.rstrip(".").removeprefix("./") for word in _WORD.findall(text)}
        words |= {PurePosixPath(word).name for word in words}
        misspelled = {link.meant for name in indexes for link in self.dangling(name, whole_folder=True)}
        return {
            name: _index_line(name, page)
            for name, page in self.pages.items()
            if page.file_kind.is_topic
            and not indexes & self.inbound.get(name, set())
            and name not in misspelled
            and not words & {PurePosixPath(name).name, f"{PurePosixPath(name).parent}/"}
            and not (" " in name and name in text)
            and page.text.strip()
        }


def relative(name: str, origin: str) -> str:
    """How a link in `origin` names a file."""
    return posixpath.relpath(f"/{name}", posixpath.dirname(f"/{origin}"))


def linkable(path: str) -> str:
    return re.sub(r"[\s()<>#%:\"]", lambda mark: quote(mark[0]), path)


def _index_line(name: str, page: Notes) -> str:
    title = " ".join(re.sub(r"[\[\]]", "", page.frontmatter.text("name") or PurePosixPath(name).stem).split())
    summary = " ".join(page.frontmatter.text("description").split())
    if len(summary) > _SUMMARY_LENGTH:
        summary = summary[:_SUMMARY_LENGTH].rsplit(" ", 1)[0] + "…"
    return f"- [{title}]({linkable(name)})" + (f" — {summary}" if summary else "")
