"""The advisory lock that other tools take on a file. `filelock` may remove their file."""

import sys
from typing import IO, Any


def take_lock(file: IO[Any]) -> bool:
    """Lock an open file until it is closed, unless another process holds it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(0)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
