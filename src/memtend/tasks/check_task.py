"""A task made of checks: scan, make the safe fixes, and leave the rest for review."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from memtend.checks.registry import NAMES, checks
from memtend.engine.findings_cache import MASKING_CHECK
from memtend.engine.fix_policy import apply_fix_policy
from memtend.engine.plan import is_wanted, plan_of, tier_order
from memtend.engine.scan import ScanScope, scan
from memtend.model.finding import Finding
from memtend.model.run import needing_person
from memtend.model.settings import Settings, TaskSettings
from memtend.model.snapshot import Snapshot
from memtend.model.suggestions import unknown
from memtend.model.tasks import Task
from memtend.tasks import archiving, themes
from memtend.tasks.catalog import CONSOLIDATION, HYGIENE, SCAN
from memtend.tasks.job import Job
from memtend.tasks.llm_rewriter import LlmRewriter
from memtend.tasks.retirement_limit import place_of

_ROUNDS = 4  # one fix can make another possible
_PRECEDENCE = (*(check.name for check in checks()), archiving.CHECK, themes.CHECK)
_MOST_UNCHECKED = 5


def settings_for(task: Task, settings: Settings) -> TaskSettings | None:
    """Any repository may bring a task of that name, so the settings for a task file must name the file."""
    own = settings.tasks.get(task.name)
    if own is None or (
        task.file and not (own.file and Path(own.file).resolve() == Path(task.file).resolve())
    ):
        return None
    for name in own.include:
        if name not in _PRECEDENCE:
            raise unknown("check", name, _PRECEDENCE, f"tasks.{task.name}.include")
    return own


def checks_of(task: Task, settings: Settings) -> list[str]:
    """All that a run of this task looks for, including the findings that only tasks make."""
    own = {CONSOLIDATION.name: [themes.CHECK], HYGIENE.name: [archiving.CHECK]}.get(task.name, [])
    own += [check.name for check in checks(settings.check.enable) if task.name in (check.task, SCAN.name)]
    if task.name == CONSOLIDATION.name and settings.llm.model:  # wording merges is what the model is for
        own += [check.name for check in checks() if check.merges]
    included = (settings_for(task, settings) or TaskSettings()).include
    wanted = {*task.checks, *own, *included} - set(settings.check.disable)
    return [name for name in _PRECEDENCE if name in wanted]


def run_checks(job: Job) -> None:
    (source,) = job.sources
    if (name := job.task.name) in job.context.settings.tasks and not settings_for(
        job.task, job.context.settings
    ):
        job.warn(f"tasks.{name} was not used. If it is meant for {job.task.file}, set tasks.{name}.file.")
    with ExitStack() as opened:
        _CheckRun(job, source, LlmRewriter(job, opened)).run()


class _CheckRun:
    def __init__(self, job: Job, source: str, rewriter: LlmRewriter) -> None:
        self._job, self._source, self._rewriter = job, source, rewriter
        self._now = datetime.now(UTC)
        self._checks = checks_of(job.task, job.context.settings)
        self._settings = settings_for(job.task, job.context.settings) or TaskSettings()
        self._dismissed: list[Finding] = []

    def run(self) -> None:
        job, source = self._job, self._source
        snapshots, findings = self._scan()
        job.count_before(snapshots, findings)
        for _ in range(0 if job.task.name == SCAN.name else _ROUNDS):
            if not job.apply(self._wanted(findings), snapshots):
                break
            snapshots, findings = self._scan()
        job.queue_for_review(source, self._dismissed)
        job.finish(snapshots, findings)

    def _scan(self) -> tuple[list[Snapshot], list[Finding]]:
        job = self._job
        snapshots: list[Snapshot] = []
        names = [name for name in self._checks if name in NAMES]
        scope = ScanScope(
            only=names or [MASKING_CHECK],
            namespaces=job.shard.namespaces[self._source],
            repository=job.repository,
            observe=snapshots.extend,
        )
        report = scan(job.workspace, [job.sources[self._source]], scope, job.progress)
        for item in report.unchecked[:_MOST_UNCHECKED]:
            job.warn(f"Not checked: {item.location}: {item.reason}")
        if rest := report.unchecked[_MOST_UNCHECKED:]:
            job.warn(f"Not checked: {len(rest):,} more in {self._source}.")
        job.coverage = report.coverage
        findings = list(report.findings) if names else []
        if job.task.name == CONSOLIDATION.name:
            places = {place_of(snapshot): snapshot for snapshot in snapshots}
            findings = [self._rewriter.merge(finding, places[place_of(finding)]) for finding in findings]
        dismissed = job.dismissed(self._source)
        own = list(self._task_findings(snapshots, dismissed))
        # They are queued too, hidden, so that the queue can list them and bring them back.
        self._dismissed = [*(report.dismissed if names else ()), *(f for f in own if f.id in dismissed)]
        return snapshots, findings + [found for found in own if found.id not in dismissed]

    def _task_findings(self, snapshots: Sequence[Snapshot], dismissed: set[str]) -> Iterator[Finding]:
        for snapshot in snapshots if archiving.CHECK in self._checks else ():
            yield from apply_fix_policy(archiving.long_retired(snapshot, self._now), snapshot)
        if themes.CHECK in self._checks:
            undone = self._job.dismissed(self._source, "undone")
            for theme in themes.themes(snapshots, dismissed, undone, self._now):
                (finding,) = apply_fix_policy([self._rewriter.theme(theme)], theme.snapshot)
                yield needing_person(finding) if theme.undone else finding

    def _wanted(self, findings: Sequence[Finding]) -> Sequence[Finding]:
        handled = self._job.attempted | self._job.over_limit
        wanted = [
            finding
            for finding in findings
            if finding.fix and not finding.fix.needs_person and finding.id not in handled
            if is_wanted(finding, self._settings.include, likely=self._settings.likely)
        ]
        wanted.sort(key=lambda finding: (tier_order(finding), _PRECEDENCE.index(finding.check)))
        return plan_of(wanted).findings
