"""What every check is given beside its snapshots."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, TypeVar, cast

from memtend.model.progress import Progress, silent
from memtend.model.settings import CheckSettings
from memtend.text.cache import Cache

T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    """It lasts for one batch of snapshots."""

    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    settings: CheckSettings = field(default_factory=CheckSettings)
    cache: Cache = field(default_factory=Cache)
    # Call it every second or so in long work: it shows progress, and raises to cancel.
    progress: Progress = silent
    # What has been read of repositories. A scan hands it on to the next batch that is about the same ones.
    repositories: dict[str, Any] = field(default_factory=dict)
    _shared: dict[str, Any] = field(default_factory=dict, init=False)

    def for_second_thread(self, progress: Progress) -> "Context":
        """Only the cache is safe to share between threads."""
        return replace(
            self, progress=progress, repositories=self.repositories.setdefault("second thread", {})
        )

    def shared(self, name: str, compute: Callable[[], T]) -> T:
        """Compute once what several checks need."""
        if name not in self._shared:
            self._shared[name] = compute()
        return cast("T", self._shared[name])
