"""Files as images, read exactly and replaced atomically."""

import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from memtend.model.errors import ChangedError, LimitError, SourceError
from memtend.model.limits import FILE_BYTES
from memtend.model.source import Image

ARCHIVE_FOLDER = ".memtend-archive"
STRAY_BYTE = re.compile("([\udc80-\udcff])")  # a byte that is not UTF-8, as surrogateescape decodes it
_SECOND = 10**9
_TEMPORARY_MARK = ".memtend-"


class File(Struct, frozen=True):
    """A file of a source."""

    path: Path  # absolute, with symlinks resolved: the unit
    name: str  # its path inside the source
    location: str  # as the user would write it

    def last_written(self) -> datetime | None:
        try:
            return datetime.fromtimestamp(self.path.stat().st_mtime, UTC)
        except (OSError, ValueError):
            return None


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def image_of(text: str, mode: int) -> Image:
    """JSON cannot hold a stray byte as a character, so it stands as a number between the strings."""
    if not _has_stray_bytes(text):
        return {"text": text, "mode": mode}
    pieces = STRAY_BYTE.split(text)
    return {"text": [ord(p) - 0xDC00 if index % 2 else p for index, p in enumerate(pieces)], "mode": mode}


def exact_text_of(image: Image) -> str:
    text = image["text"]
    if isinstance(text, str):
        return text
    return "".join(piece if isinstance(piece, str) else chr(0xDC00 + piece) for piece in text)


def text_of(image: Image) -> str:
    """An image's text for people to read; empty if the file is absent."""
    return "" if image is None else printable(exact_text_of(image))


def printable(text: str) -> str:
    """The text, of the same length, with U+FFFD for each stray byte."""
    return STRAY_BYTE.sub("\ufffd", text) if _has_stray_bytes(text) else text


def _has_stray_bytes(text: str) -> bool:
    """Encoding is many times quicker than searching."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def is_wide_or_binary(text: str) -> bool:
    """UTF-16 and most binary files start with many NULs; a text may hold a stray one."""
    return text.count("\0", 0, 200) > min(len(text), 200) // 8


def read_image(path: Path, limit: int = FILE_BYTES) -> Image:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise SourceError(f"{path} is not a regular file.")
        if status.st_size > limit:
            raise LimitError(f"{path} is larger than the limit of {limit >> 20} MB.")
        return image_of(decode(path.read_bytes()), stat.S_IMODE(status.st_mode))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}.") from error


def read_start(path: Path, size: int) -> str:
    """The first bytes of a file, for telling what it is."""
    try:
        with path.open("rb") as file:
            return file.read(size).decode("utf-8-sig", "replace")
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}.") from error


def require_writable(path: Path) -> None:
    """Raise ChangedError with the reason if the file cannot be replaced now."""
    if _is_read_only(folder := next(parent for parent in path.parents if parent.exists())):
        raise ChangedError(f"the folder {folder} is read-only")
    if path.exists() and _is_read_only(path):
        raise ChangedError(f"{path.name} is read-only")
    if _is_open_for_writing(path):  # that program's later lines would go to the replaced file
        raise ChangedError(f"another program has {path.name} open for writing")


def remove_temporaries(paths: Collection[Path]) -> None:
    """Remove the temporary files that a killed run left beside these files, listing each folder once."""
    prefixes = {path.with_name(_temporary_prefix(path)) for path in paths}
    for folder in {path.parent for path in paths}:
        for temporary in folder.glob(f".*{_TEMPORARY_MARK}*"):
            prefix = temporary.name.rpartition(_TEMPORARY_MARK)[0] + _TEMPORARY_MARK
            if folder / prefix in prefixes:
                temporary.unlink(missing_ok=True)


def _temporary_prefix(path: Path) -> str:
    return f".{path.name[:40]}{_TEMPORARY_MARK}"


def _is_read_only(path: Path) -> bool:
    """Root may write anything, but whoever took the permission away meant it to stay as it is."""
    return not os.access(path, os.W_OK) or "w" not in stat.filemode(path.stat().st_mode)


def replace(path: Path, before: Image, after: Image) -> None:
    """Durably turn the file from one image into the other, unless someone else writes first."""
    try:
        if after is None:
            _require_unchanged(path, before)
            path.unlink()
        else:
            if is_archive(path):
                _make_archive_folder(path.parent)
            _write(path, before, after)
        _sync(path.parent)
        if is_archive(path) and {file.name for file in path.parent.iterdir()} == {".gitignore"}:
            shutil.rmtree(path.parent)
    except OSError as error:
        raise SourceError(f"Cannot write {path}: {error.strerror}.") from error


def is_archive(path: Path) -> bool:
    return path.parent.name == ARCHIVE_FOLDER


def _make_archive_folder(folder: Path) -> None:
    """Git may ignore the original by name, and agents' searches pass over what git ignores."""
    folder.mkdir(folder.parent.stat().st_mode & 0o777, exist_ok=True)
    if not os.path.lexists(ignore := folder / ".gitignore"):
        _copy_owner(folder, folder.parent)
        _write(ignore, None, image_of("*\n", 0o644))
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _copy_owner(path: Path, model: Path) -> None:
    if sys.platform != "win32":
        with suppress(PermissionError):
            os.chown(path, (status := model.stat()).st_uid, status.st_gid)


def _write(path: Path, before: Image, after: Image) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(prefix=_temporary_prefix(path), dir=path.parent)
    temporary = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(encode(exact_text_of(after)))
            file.flush()
            if before is not None:
                with suppress(FileNotFoundError):  # _require_unchanged reports it
                    _copy_metadata(path, temporary)
            elif sys.platform != "win32" and os.geteuid() == 0:  # or its agent could not read it
                _copy_owner(temporary, path.parent)
            temporary.chmod(after["mode"])
            os.fsync(descriptor)
        _require_unchanged(path, before)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _copy_metadata(path: Path, temporary: Path) -> None:
    """Keep the owner, attributes and age: agents, and `stale`, take the mtime for the notes' age."""
    old = path.stat()
    _copy_owner(temporary, path)
    shutil.copystat(path, temporary)
    if temporary.stat().st_size == old.st_size:  # sync tools would see no change at all
        os.utime(temporary, ns=(old.st_atime_ns, old.st_mtime_ns + _SECOND))


def _require_unchanged(path: Path, image: Image) -> None:
    seen = signature(path)
    if read_image(path) != image or _is_open_for_writing(path) or signature(path) != seen:
        raise ChangedError(f"{path} was written by something else in the meantime.")


def signature(path: Path) -> tuple[int, ...]:
    """Something cheap that changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _is_open_for_writing(path: Path) -> bool:
    """Linux refuses a read lease on such a file. Elsewhere there is no way to ask."""
    if sys.platform == "linux":
        import fcntl
        import signal

        try:
            with path.open("rb") as file:
                # Whoever opens it in this instant breaks the lease, and the default signal would kill us.
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False
