"""Checking and fixing sources, with the rights of the user who runs the process."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypedDict, Unpack

from msgspec import Struct
from msgspec.structs import replace

from memtend.checks.registry import NAMES, load
from memtend.engine.plan import plan as plan_fixes
from memtend.engine.scan import ScanScope, scan
from memtend.engine.workspace import Workspace
from memtend.history import dismissals
from memtend.model.errors import ChangedError, MemtendError, UsageError
from memtend.model.finding import Finding, Unchecked
from memtend.model.progress import Progress, silent
from memtend.model.report import Report
from memtend.model.run import Outcome, Plan
from memtend.model.snapshot import Instructions, Repository
from memtend.model.source import SourceOptions
from memtend.service.settings import load_settings
from memtend.service.sources import Where, open_named, open_usual

PathLike = str | os.PathLike[str]


class CheckOptions(TypedDict, total=False):
    """The keyword arguments of `check` and `fix`. Each is the command-line option of that name."""

    repo: PathLike | None
    instructions: PathLike | Sequence[PathLike] | None
    only: str | Sequence[str] | None
    namespace: str | None
    sample: int | None
    map: Mapping[str, str] | None
    table: str | None
    history: PathLike | None
    embedder: str | None
    embedder_url: str | None


class FixResult(Struct, frozen=True):
    """What `fix` found, planned and did. After a dry run, the outcome is empty."""

    report: Report
    plan: Plan
    outcome: Outcome


def check(*sources: Where, **options: Unpack[CheckOptions]) -> Report:
    """Look for rot in these paths, URLs or Sources, or in the usual places. Nothing is changed."""
    with Checker(sources, options, everywhere=True) as checker:
        return checker.scan()


def fix(
    *sources: Where,
    include: str | Sequence[str] = (),
    likely: bool = False,
    dry_run: bool = False,
    **options: Unpack[CheckOptions],
) -> FixResult:
    """Make the safe fixes, the `likely` ones if asked, and those of the checks and findings in `include`."""
    with Checker(sources, options, include=include) as checker:
        if not dry_run:
            checker.recover()
        report = checker.scan()
        plan = checker.plan(report, include, likely=likely)
        return FixResult(report, plan, Outcome() if dry_run else checker.apply(plan))


class Checker(ExitStack):
    """Open sources, for a caller that shows the plan before it is applied."""

    def __init__(
        self,
        named: Sequence[Where],
        options: CheckOptions,
        *,
        everywhere: bool = False,
        include: str | Sequence[str] = (),
    ) -> None:
        """A check that `include` names runs although it is off by default."""
        super().__init__()
        self.scope = scope_of(options)
        settings = load_settings()
        enable = [name for name in _listed(include) if name in NAMES and not load(name).default]
        settings = replace(settings, check=replace(settings.check, enable=(*settings.check.enable, *enable)))
        self._unopened: list[Unchecked] = []
        with ExitStack() as opened:
            self.workspace = opened.enter_context(Workspace(settings))
            if named or settings.sources:
                self.sources = open_named(named or settings.sources, source_options(options), opened)
            else:
                self.sources, self._unopened = open_usual(
                    settings, source_options(options), opened, everywhere=everywhere
                )
            self.enter_context(opened.pop_all())
        self._is_check = everywhere

    def recover(self) -> None:
        if any(self.workspace.journals.existing(source.journal()) for source in self.sources):
            from memtend.engine.recover import recover_all

            recover_all(self.workspace, self.sources)

    def scan(self, progress: Progress = silent) -> Report:
        report = scan(self.workspace, self.sources, self.scope, progress)
        shown, findings = self.workspace.shown, [*report.findings, *report.dismissed]
        view = (self.scope.only, self.scope.namespace, self.scope.sample)
        shown.save_sources([each.address for each in report.sources], view, findings, self.workspace.cache)
        if not any(view):
            shown.save_alerts(report, self.workspace.cache)
        if self._is_check:  # `fix` scans too, but shows only what it plans
            shown.save_versions("check", (finding for finding in findings if finding.fix))
        return replace(report, unchecked=[*self._unopened, *report.unchecked])

    def plan(self, report: Report, include: str | Sequence[str] = (), *, likely: bool = False) -> Plan:
        """A finding that is named by its id must be as the last `check` or plan showed it."""
        plan = plan_fixes(report, names := _listed(include), likely=likely)
        if names:  # no check's name is the start of an id
            named = {f.id: f.version for f in plan.findings if f.id.startswith(tuple(names))}
            for id, _ in self.workspace.shown.versions("check", named).items() - named.items():
                raise ChangedError(
                    f"Finding {id} has changed since it was shown, so nothing was fixed."
                    " `memtend check` shows it as it is now."
                )
            self.workspace.shown.save_versions("check", plan.findings)
        return plan

    def dismiss(self, findings: Sequence[Finding]) -> None:
        own = {source.address.key: source.journal() for source in self.sources}
        dismissals.add(self.workspace.journals, findings, own)

    def apply(self, plan: Plan, progress: Progress = silent) -> Outcome:
        if not plan.findings:
            return Outcome()
        from memtend.engine.apply import apply
        from memtend.history import review_queue

        outcome = apply(self.workspace, plan, self.sources, progress=progress)
        # A task may have queued the same findings. If its store is out of reach, a scan drops them.
        with suppress(MemtendError):
            if store := self.workspace.journals.store:
                with store.database.transaction() as connection:
                    review_queue.remove(connection, outcome.done)
        return outcome


def source_options(options: CheckOptions) -> SourceOptions:
    history = options.get("history")
    return SourceOptions(
        map=dict(options.get("map") or {}),
        table=options.get("table"),
        history=str(_absolute(history)) if history else None,
        embedder=options.get("embedder"),
        embedder_url=options.get("embedder_url"),
    )


def scope_of(options: CheckOptions) -> ScanScope:
    for name in options.keys() - CheckOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument '{name}'")
    repo, files, sample = options.get("repo"), options.get("instructions"), options.get("sample")
    if sample is not None and sample < 1:
        raise UsageError(f"The sample must be at least 1 namespace, not {sample}.")
    return ScanScope(
        only=_listed(options.get("only") or ()),
        namespace=options.get("namespace"),
        sample=sample,
        repository=Repository(str(_absolute(repo)), named=True) if repo else None,
        instructions=[
            _read(file) for file in ([files] if isinstance(files, str | os.PathLike) else files or ())
        ],
    )


def _listed(names: str | Sequence[str]) -> list[str]:
    joined = names if isinstance(names, str) else ",".join(names)
    return joined.lower().replace(",", " ").split()


def _absolute(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()


def _read(file: PathLike) -> Instructions:
    try:
        return Instructions(os.fspath(file), _absolute(file).read_text("utf-8-sig"))
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"Cannot read the instructions in {os.fspath(file)}: {error}") from error
