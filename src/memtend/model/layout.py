"""The files of a source, as the `structure` check sees them. Paths are absolute."""

from collections.abc import Sequence

from msgspec import Struct

WHOLE_INDEX = "*"  # as RepairIndex.entry: make the index fit its load limit, losing nothing


class MarkdownFile(Struct, frozen=True, kw_only=True):
    """One Markdown file."""

    path: str
    location: str
    size: int  # bytes
    is_log: bool = False
    frontmatter_fault: str = ""
    missing_entry: str = ""  # the line that would list it, if it needs one and no index names it


class LoadedFile(Struct, frozen=True):
    """A file that its agent loads at the start of every session."""

    path: str
    characters: int  # of the part that is loaded
    fullness: float | None = None  # its share of the agent's limit, if there is one


class DanglingLink(Struct, frozen=True, kw_only=True):
    """A link to a memory file that is not there."""

    file: str
    line: int
    location: str
    target: str  # as written
    in_index: bool
    meant: str = ""  # the file whose name differs only in case, punctuation or folder


class Overflow(Struct, frozen=True, kw_only=True):
    """A file that is longer than its agent loads."""

    file: str
    location: str
    line: int  # the first that does not fit
    last_line: int
    reason: str  # "has 215 lines, and Claude Code loads only the first 200"
    compactable: bool = False


class StructuralFault(Struct, frozen=True):
    """A fault in how records refer to each other, which only their format's reader can see."""

    location: str
    message: str
    refs: tuple[str, ...] = ()  # the memories that it concerns


class Layout(Struct, frozen=True, kw_only=True):
    """A memory folder, or a file of records."""

    root: str
    index: str | None = None
    pages: Sequence[MarkdownFile] = ()
    loaded: Sequence[LoadedFile] = ()
    dangling: Sequence[DanglingLink] = ()
    overflows: Sequence[Overflow] = ()
    faults: Sequence[StructuralFault] = ()
    project_missing: bool = False  # the project that the folder is named after is not there
