"""The checks by name. A check's module is imported only when it runs."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Protocol, cast

from memtend.checks.context import Context
from memtend.model.finding import Finding, Unchecked
from memtend.model.snapshot import Snapshot
from memtend.model.suggestions import unknown

# When two fixes need one memory, the check that stands first here wins.
CHECKS = (
    "secret",
    "injection",
    "duplicate",
    "conflict",
    "outdated",
    "dead-path",
    "expired",
    "echo",
    "noise",
    "overlap",
    "relative-date",
    "stale",
    "structure",
    "drift",
)

# These read nothing but the memories and instructions, so their findings can be cached.
SELF_CONTAINED = frozenset({"injection", "duplicate", "conflict", "echo", "noise", "overlap"})


class Check(Protocol):
    """A check's module. Its docstring is its manual page."""

    def find(self, snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding | Unchecked]:
        """Judge each snapshot alone. They come in batches so that small ones share set-up costs."""


def load(name: str) -> Check:
    return cast("Check", import_module(f"memtend.checks.{name.replace('-', '_')}"))


def manual(name: str) -> str:
    if name not in CHECKS:
        raise unknown("check", name, CHECKS)
    return (load(name).__doc__ or "").strip()
