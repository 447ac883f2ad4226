"""The export format: JSON Lines, with a header, a line for each row, and a trailer that counts them."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache, reduce
from hashlib import sha256
from operator import or_
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Column

from memtend.model.errors import SourceError
from memtend.model.memory import Status
from memtend.model.upkeep import Backup
from memtend.model.verdict import Label
from memtend.store import migrations
from memtend.store.rows import Row
from memtend.store.schema.base import Moment
from memtend.store.schema.types import Json, Vector
from memtend.store.upkeep import dump
from memtend.store.upkeep.dump import TableBatch

_END_BYTES = 16 << 20  # a trailer names every owner
_HEADER_BYTES = 64 << 10
_MALFORMED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_TYPES: dict[type, Any] = {Moment: Annotated[datetime, msgspec.Meta(tz=True)], Json: Any, Vector: bytes}
_NARROWER: dict[str, Any] = {
    "memories.status": Status,
    "memories.tags": list[str],
    "memories.metadata": dict[str, Any],
    "memories.verdicts": dict[str, Label],
}


class Header(Struct, tag="memtend export", tag_field="table"):
    schema: str
    source: str
    created_at: datetime
    reason: str


class _Trailer(Struct, tag="end", tag_field="table"):
    memories: dict[str, int]
    sha256: str  # of all lines before it


def write(
    path: Path, source: str, reason: str, batches: Iterable[TableBatch], expected: dict[str, int]
) -> Backup:
    """The file appears once it is on disk and, read back, holds the `expected` memories of each owner."""
    partial = partial_of(path)
    checksum, encoder = sha256(), msgspec.json.Encoder()
    try:
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600, exist_ok=False)
        with partial.open("wb") as file:
            for lines in _lines(Header(migrations.HEAD, source, datetime.now(UTC), reason), batches):
                checksum.update(encoded := encoder.encode_lines(lines))
                file.write(encoded)
            file.write(encoder.encode_lines([_Trailer(expected, checksum.hexdigest())]))
            file.flush()
            os.fsync(file.fileno())
        verify(partial)
        partial.replace(path)
        _sync_folder(path.parent)
    except OSError as error:
        raise SourceError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if partial.is_file():
            partial.unlink()
    return describe(path)


def partial_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")


def read(path: Path, *, unedited: bool = False) -> Iterator[TableBatch]:
    """A file that is cut short or damaged raises SourceError, at the latest after its last batch."""
    header_of(path)
    checksum, counts = sha256(), Counter[str]()
    decode, name = _decoder().decode, ""
    rows: list[Row] = []
    trailer = None
    for number, line in enumerate(_raw_lines(path), 1):
        try:
            item = decode(line) if number > 1 and not line.isspace() else None
        except _MALFORMED as error:
            raise SourceError(f"{path} is damaged at line {number}: {error}.") from None
        if isinstance(item, _Trailer):
            trailer = item
            continue
        checksum.update(line)
        if item is None:
            continue
        if rows and (type(item).__name__ != name or len(rows) == dump.BATCH_ROWS):
            yield name, rows
            rows = []
        name = type(item).__name__
        rows.append(asdict(item))
        if name == "memories":
            counts[item.owner] += 1
    if rows:
        yield name, rows
    if not trailer:
        raise SourceError(f"{path} is cut short: its last line is missing.")
    if counts != Counter(trailer.memories):
        raise SourceError(f"{path} does not hold the memories that its last line counts.")
    if unedited and checksum.hexdigest() != trailer.sha256:
        raise SourceError(
            f"{path} has changed since it was written. `memtend import` takes an edited export."
        )


def verify(path: Path) -> None:
    for _ in read(path, unedited=True):
        pass


def is_export(path: Path) -> bool:
    try:
        return path.is_file() and bool(_header(path))
    except (OSError, *_MALFORMED):
        return False


def header_of(path: Path) -> Header:
    try:
        header = _header(path)
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}.") from error
    except _MALFORMED:
        raise SourceError(f"{path} is no memtend backup or export.") from None
    if header.schema > migrations.HEAD:
        raise SourceError(f"{path} was written by a newer memtend. Upgrade memtend to read it.")
    return header


def describe(path: Path) -> Backup:
    """From the first and last lines alone."""
    header, size = header_of(path), path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(size - _END_BYTES, 0))
        last = file.read().rstrip().rpartition(b"\n")[2]
    try:
        memories = msgspec.json.decode(last, type=_Trailer).memories
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise SourceError(f"{path} is cut short: its last line is missing.") from None
    known = {"created_at": header.created_at, "reason": header.reason}
    return Backup(name=path.name, path=str(path), bytes=size, memories=memories, **known)  # type: ignore[arg-type]


def _header(path: Path) -> Header:
    with path.open("rb") as file:
        return msgspec.json.decode(file.readline(_HEADER_BYTES).removeprefix(b"\xef\xbb\xbf"), type=Header)


def _raw_lines(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb", buffering=1 << 20) as file:
            yield from file
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}.") from error


def _lines(header: Header, batches: Iterable[TableBatch]) -> Iterator[list[Any]]:
    yield [header]
    for name, rows in batches:
        yield [{"table": name, **row} for row in rows]


@cache
def _decoder() -> "msgspec.json.Decoder[Any]":
    kinds = [
        msgspec.defstruct(
            name, map(_field, dump.columns(table)), tag=str(name), tag_field="table", kw_only=True, gc=False
        )
        for name, table in dump.tables().items()
    ]
    return msgspec.json.Decoder(reduce(or_, kinds, _Trailer))


def _field(column: Column[Any]) -> Any:
    kind = _NARROWER.get(str(column)) or _TYPES.get(type(column.type)) or column.type.python_type
    return (str(column.name), kind | None, None) if column.nullable else (str(column.name), kind)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
