"""Memories that were moved out of a file into its archive."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Self

from msgspec import Meta, Struct

WHOLE_FILE = "whole file"  # an excerpt's format
_LineEnds = Annotated[int, Meta(ge=0, le=99)]


class Excerpt(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Text as it stood in a file, with what is needed to put it back."""

    file: str  # its path inside the source
    format: str  # the source's kind; for Markdown, "markdown", "hermes" or "whole file"
    under: tuple[str, ...] = ()  # its headings and labels, a table's header, or the keys to its list
    text: str
    line: int = 0
    position: int = 0  # how many blocks or records stood before it there
    spacing: tuple[_LineEnds, _LineEnds] = (0, 0)  # line ends before and after it, in Markdown
    crlf: bool = False  # the file ended these lines with CR LF
    mode: Annotated[str, Meta(pattern="^[0-7]*$")] = ""  # a whole file's permissions
    map: Mapping[str, str] = {}  # the --map with which the file was read

    @classmethod
    def of(cls, exact: str, **known: Any) -> Self:
        """YAML could show a CR only as an escape, with the whole text on one line."""
        crlf = 0 < exact.count("\r\n") == exact.count("\n") == exact.count("\r")
        return cls(text=exact.replace("\r\n", "\n") if crlf else exact, crlf=crlf, **known)

    @property
    def exact(self) -> str:
        return self.text.replace("\n", "\r\n") if self.crlf else self.text


class ArchiveEntry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One archived note, section, record or file."""

    id: str
    archived_at: datetime
    reason: str = ""
    memory: Excerpt
    index_lines: tuple[Excerpt, ...] = ()  # that listed a whole file
