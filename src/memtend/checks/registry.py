"""Finding the checks. Each is a module or folder here, and is imported only when it is needed."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Literal

from msgspec import Struct

from memtend.checks.context import Context
from memtend.model.finding import Finding, Severity, Unchecked
from memtend.model.snapshot import Snapshot
from memtend.model.suggestions import unknown

CheckGroup = Literal["policy", "conflicts", "duplicates", "stale", "other"]

_NO_CHECKS = ("context", "registry", "shared")
NAMES = tuple(
    sorted(
        path.stem.replace("_", "-")
        for path in Path(__file__).parent.iterdir()
        if path.stem not in _NO_CHECKS
        and path.name[0].isalpha()
        and (path.suffix == ".py" or (path / "__init__.py").exists())
    )
)


class Check(Struct, frozen=True, kw_only=True):
    """What a check's module declares as `CHECK`. The module's docstring is the check's manual page."""

    # It judges each snapshot alone. They come in batches so that small ones share set-up costs.
    find: Callable[[Sequence[Snapshot], Context], Iterable[Finding | Unchecked]]
    group: CheckGroup  # a project cannot switch off a "policy" check, and no brief quotes its findings
    severity: Severity  # the worst that it reports
    order: int  # when two fixes need one memory, the check of lower order wins
    cacheable: bool = False  # it reads nothing but the memories and instructions
    default: bool = True  # otherwise it runs only when it is named
    task: Literal["consolidation", "hygiene"] | None = None  # the built-in task that runs it, beside `scan`
    rivals: bool = False  # keeping one of a finding's memories settles it
    editable: bool = True  # rewording or archiving a memory can settle a finding
    merges: bool = False  # its fix merges the memories, which an LLM may word better
    advice: str = ""  # for a task's report, with {} for the number of findings

    @property
    def name(self) -> str:
        return self.find.__module__.split(".")[2].replace("_", "-")

    @property
    def manual(self) -> str:
        return (import_module(f"memtend.checks.{self.name.replace('-', '_')}").__doc__ or "").strip()


@cache
def load(name: str) -> Check:
    if name not in NAMES:
        raise unknown("check", name, NAMES)
    check: Check = import_module(f"memtend.checks.{name.replace('-', '_')}").CHECK
    return check


def checks(names: Iterable[str] = NAMES) -> list[Check]:
    """These checks, or all, in their order."""
    return sorted(map(load, set(names)), key=lambda check: (check.order, check.name))


def check_of(finding: Finding) -> Check | None:
    """None for what a task or an agent proposed."""
    return load(finding.check) if finding.check in NAMES else None


def has_rivals(finding: Finding) -> bool:
    return len(finding.memories) > 1 and bool((check := check_of(finding)) and check.rivals)
