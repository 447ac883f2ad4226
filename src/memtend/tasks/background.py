"""What all background work runs on: its threads, and how it reports progress, is stopped and fails."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from threading import Event, Lock, Thread
from time import monotonic

from memtend.model.errors import MemtendError
from memtend.model.progress import Progress
from memtend.model.tasks import TaskStatus
from memtend.text.log import log
from memtend.text.secrets import mask

EXPECTED_ERRORS = (MemtendError, OSError)  # any other is a bug in memtend


class StoppedError(MemtendError):
    """The work was cancelled or has timed out. Nothing resumes it."""


class ShutdownError(Exception):
    """This process is shutting down. Its work is left for another to finish."""


class Control:
    """Passes on the progress of one piece of work, and stops it once it is cancelled or out of time."""

    def __init__(
        self, show: Progress, cancelled: Callable[[], bool], deadline: datetime | None = None, poll: float = 0
    ) -> None:
        """`cancelled` is asked at most every `poll` seconds."""
        self._show, self._cancelled, self._deadline, self._poll = show, cancelled, deadline, poll
        self._poll_at = 0.0
        self.stopped: TaskStatus | None = None

    def progress(self, doing: str, done: int = 0, total: int = 0) -> None:
        if self.stopped or monotonic() >= self._poll_at:
            self.raise_if_stopped()
        self._show(doing, done, total)

    def raise_if_stopped(self) -> None:
        self._poll_at = monotonic() + self._poll
        if not self.stopped and self._deadline and datetime.now(UTC) > self._deadline:
            self.stopped = "timed out"
        elif not self.stopped and self._cancelled():
            self.stopped = "cancelled"
        if self.stopped:
            raise StoppedError(f"the work did not finish ({self.stopped})")


def failure_message(error: Exception) -> str:
    """What the user is told of an error. A bug's details go only to the log."""
    if isinstance(error, EXPECTED_ERRORS):
        return mask(str(error))
    log.error("Background work hit a bug in memtend.", exc_info=error)
    return "It hit a bug in memtend. See the log of the worker or server."


class Background:
    """Named threads that stop together."""

    def __init__(self) -> None:
        self.stopping = Event()
        self._threads: dict[str, Thread] = {}
        self._spawning = Lock()

    def spawn(self, name: str, work: Callable[..., object], *arguments: object) -> None:
        """Do nothing if the thread of that name is still running."""
        with self._spawning:
            self._threads = {key: thread for key, thread in self._threads.items() if thread.is_alive()}
            if name not in self._threads:
                self._threads[name] = Thread(target=work, args=arguments, name=f"memtend-{name}", daemon=True)
                self._threads[name].start()

    def repeat(self, step: Callable[[], float | None], pause: float) -> None:
        """Call `step` until `stop`. It may return another pause, in seconds, before its next call."""
        while not self.stopping.is_set():
            wait = None
            try:
                with suppress(ShutdownError):
                    wait = step()
            except EXPECTED_ERRORS as error:  # a database or an embedder that is down may come back
                log.warning("%s", error)
            self.stopping.wait(wait or pause)

    def raise_if_stopping(self, doing: str, done: int, total: int) -> None:
        """The Progress for work that another process can finish."""
        if self.stopping.is_set():
            raise ShutdownError

    def stop(self) -> None:
        self.stopping.set()

    def close(self) -> None:
        self.stop()
        for thread in list(self._threads.values()):
            thread.join()
