"""Work that waits for git or the secret scanner runs on a second thread, while the first goes on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from memtend.checks.context import Context

T = TypeVar("T")
_PROGRESS_SECONDS = 0.2


@contextmanager
def in_background(
    work: Callable[[Context], T], context: Context, *, threaded: bool = True
) -> Iterator[Callable[[], T]]:
    """Gives a function that waits for the result. `context.progress` is called on this thread only."""
    if not threaded:
        yield partial(work, context)
        return
    from concurrent.futures import CancelledError, ThreadPoolExecutor, wait

    latest, is_wanted = ("Checking", 0, 0), True

    def note(doing: str, done: int, total: int) -> None:
        nonlocal latest
        latest = doing, done, total
        if not is_wanted:
            raise CancelledError

    def result() -> T:
        while not wait([running], _PROGRESS_SECONDS).done:
            context.progress(*latest)
        return running.result()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(copy_context().run, partial(work, context.for_second_thread(note)))
        try:
            yield result
        finally:
            is_wanted = False
