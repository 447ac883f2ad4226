"""Progress on standard error, for work that turns out to be long."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from memtend.cli.terminal import is_terminal, printable, write
from memtend.model.progress import Progress
from memtend.text.display import one_line, visible

_QUIET_SECONDS = 0.7
_TERMINAL_INTERVAL = 0.2
_LOG_INTERVAL = 10


@contextmanager
def progress() -> Iterator[Progress]:
    """Give a callback that takes what is being done, how much is done, and the total."""
    live = is_terminal(err=True)
    due = monotonic() + (_QUIET_SECONDS if live else _LOG_INTERVAL)
    began: dict[str, tuple[float, int]] = {}

    def show(doing: str, done: int, total: int) -> None:
        nonlocal due
        now = monotonic()
        if doing not in began or done < began[doing][1]:
            began[doing] = (now, done)
        if now < due:
            return
        due = now + (_TERMINAL_INTERVAL if live else _LOG_INTERVAL)
        line = visible(one_line(printable(doing), 44))
        if total:
            line += f" {done:,}/{total:,}"
            start, done_at_start = began[doing]
            if total > done > done_at_start:
                line += f", {_duration((now - start) * (total - done) / (done - done_at_start))} left"
        write(f"\r{line}\x1b[K" if live else line, err=True, nl=not live)

    try:
        yield show
    finally:
        if live:
            write("\r\x1b[K", err=True, nl=False)


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
