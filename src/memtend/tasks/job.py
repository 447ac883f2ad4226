"""The execution of one shard of a run: it applies fixes, queues findings and records decisions."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from msgspec import to_builtins
from msgspec.structs import replace

from memtend.engine.apply import apply
from memtend.engine.diff import with_texts
from memtend.engine.workspace import Workspace
from memtend.history import dismissals, marking, review_queue
from memtend.history.journal import Journal, fixes_of
from memtend.model.finding import Finding
from memtend.model.run import Plan, Run, needing_person, was_undone
from memtend.model.snapshot import Repository, Snapshot
from memtend.model.tasks import LISTED_MEMORIES, Action, Decision, Shard, ShardResult, Statistics, TaskRun
from memtend.model.verification import Coverage
from memtend.sources.protocol import Source
from memtend.store import auditing
from memtend.store.task_history import TaskHistory
from memtend.tasks.background import Control
from memtend.tasks.catalog import SCAN
from memtend.tasks.retirement_limit import OVER_LIMIT, RetirementLimit, for_review
from memtend.tasks.run_context import RunContext, has_users
from memtend.tasks.statistics import statistics_of
from memtend.text.secrets import mask

if TYPE_CHECKING:
    from memtend.tasks.llm import Llm


class Job:
    def __init__(
        self,
        context: RunContext,
        history: TaskHistory,
        run: TaskRun,
        shard: Shard,
        result: ShardResult,
        sources: Mapping[str, Source],
        workspace: Workspace,
        control: Control,
    ) -> None:
        self.context, self.history, self.run, self.shard, self.result = context, history, run, shard, result
        self.sources, self.workspace, self._control = sources, workspace, control
        self.request, self.task = run.request, run.request.task
        self.repository = Repository(self.request.repo, named=True) if self.request.repo else None
        self.progress = control.progress
        self.attempted: set[str] = set()  # the findings that were given to `apply` and passed the limit
        self.over_limit: set[str] = set()
        self.coverage: Coverage | None = None  # of its one source, by the last scan
        self._limit = RetirementLimit(datetime.now(UTC))

    def llm(self) -> "Llm":
        from memtend.tasks.llm import Llm

        return Llm(
            self.context.settings.llm,
            lambda: self.progress("Waiting for the model"),
            lambda sent, got: self.history.add_counts(self.run.id, input_tokens=sent, output_tokens=got),
        )

    def record(self, decisions: Iterable[Decision]) -> None:
        self.history.record(self.run.id, self.shard.number, list(decisions))

    def decision(self, action: Action, finding: Finding, why: str = "") -> Decision:
        summary = f"{finding.fix.summary}. " if finding.fix else ""
        listed = finding.memories[:LISTED_MEMORIES]
        return Decision(
            action="would queue" if action == "queued" and self.request.dry_run else action,
            subject=finding.check,
            text=with_texts(f"{finding.location}: {summary}{finding.message} {mask(why)}".strip(), listed),
            source=finding.source,
            owner=finding.owner if has_users(self.sources[finding.source].address) else "",
            namespace=finding.namespace,
            finding=finding.id,
            memories=tuple(memory.id for memory in listed),
        )

    def count_before(self, snapshots: Sequence[Snapshot], findings: Sequence[Finding] = ()) -> None:
        """A retry keeps the first attempt's counts, which were taken before any fix."""
        self.result.before = self.result.before or self._statistics(snapshots, findings)
        self.history.save_result(self.run.id, self.shard.number, self.result, done=False)

    def finish(self, snapshots: Sequence[Snapshot], findings: Sequence[Finding]) -> None:
        """Queue the remaining findings for review, and end the shard."""
        self.result.after = self._statistics(snapshots, () if self.task.prompt else findings)
        for figures in self.result.after.values() if self.coverage else ():
            figures["verification"] = to_builtins(self.coverage)
        left = [for_review(f, OVER_LIMIT) if f.id in self.over_limit else f for f in findings]
        for source in self.sources:
            self.queue_for_review(source, [finding for finding in left if finding.source == source])
        with self.history.database.transaction():  # so that a retry repeats no decision
            if self.task.name == SCAN.name:
                self.history.add_counts(self.run.id, queued=len(left))
            else:
                self.record(self.decision("queued", f) for f in left if f.id not in self.attempted)
            self.result.complete = True
            self.history.save_result(self.run.id, self.shard.number, self.result, done=True)

    def warn(self, warning: str) -> None:
        """Every admin reads it, so it may quote no memory."""
        if (warning := mask(warning)) not in self.result.warnings:
            self.result.warnings.append(warning)

    def dismissed(self, source: str, reason: str = "dismissed") -> set[str]:
        return dismissals.read(self.workspace.journals, source, self.sources[source].journal(), reason)

    def apply(self, findings: Sequence[Finding], snapshots: Sequence[Snapshot]) -> set[str]:
        """Make fixes up to the retirement limit, or in a dry run list them. Return the ids of those made."""
        self.over_limit |= self._limit.blocked(findings, snapshots)
        for warning in self._limit.warnings.values():
            self.warn(warning)
        allowed = [finding for finding in findings if finding.id not in self.over_limit]
        self.attempted.update(finding.id for finding in allowed)
        plan = self._without_undone(Plan(allowed))
        self._control.raise_if_stopped()
        self.progress("Fixing")
        if self.request.dry_run or not plan.findings:
            self.record(self.decision("planned", finding) for finding in plan.findings)
            return set()
        intended = [self.decision("applied", finding) for finding in plan.findings]
        self.history.record(self.run.id, self.shard.number, intended, pending=True)
        run = Run(
            id=self.run.id, kind=self.task.name, owner=self.run.started_by, started_at=self.run.started_at
        )
        outcome = apply(self.workspace, plan, list(self.sources.values()), run, self.progress)
        self._settle(set(outcome.done), {skipped.fix: skipped.reason for skipped in outcome.skipped})
        if outcome.skipped:
            self.warn("Some fixes were skipped, because their memories changed during the run.")
        self.progress("Fixing")
        self.result.errors += map(mask, outcome.failures)
        return set(outcome.done)

    def settle_interrupted(self) -> None:
        """The journal says which of an interrupted attempt's fixes were made."""
        done: set[str] = set()
        for key, source in self.sources.items():
            done.update(fixes_of(self.workspace.journals.of(source.journal()).undoable(self.run.id, key)))
        self._settle(done, {})

    def queue_for_review(self, source: str, findings: Sequence[Finding]) -> None:
        if findings and not self.request.dry_run:
            with self.history.database.transaction():
                if self.history.add_counts(self.run.id):
                    dismissals.copy_to_store(
                        Journal(self.context.database), source, findings, self.dismissed(source)
                    )
                    review_queue.put(
                        self.context.database,
                        findings,
                        run=self.run.id if self.task.prompt else None,
                        owned=has_users(self.sources[source].address),
                        can_archive="archive" in self.sources[source].capabilities.changes,
                    )
            if own := self.sources[source].journal():
                dismissed = self.dismissed(source)
                standing = (f for f in findings if not dismissals.is_dismissed(f, dismissed))
                marking.mark(own.database, self.run.actor, standing)

    def _statistics(self, snapshots: Sequence[Snapshot], found: Sequence[Finding]) -> dict[str, Statistics]:
        now = datetime.now(UTC)
        return {k: statistics_of((s for s in snapshots if s.source == k), found, now) for k in self.sources}

    def _without_undone(self, plan: Plan) -> Plan:
        """A fix that a person has undone waits for review, whoever proposes it now."""
        blocked: set[str] = set()
        for source in dict.fromkeys(finding.source for finding in plan.findings):
            undone = self.dismissed(source, "undone")
            again = [f for f in plan.findings if f.source == source and was_undone(f, undone)]
            self.queue_for_review(source, list(map(needing_person, again)))
            self.record(self.decision("queued", finding, "It was undone before.") for finding in again)
            blocked.update(finding.id for finding in again)
        return Plan([finding for finding in plan.findings if finding.id not in blocked])

    def _settle(self, done: set[str], skipped: Mapping[str, str]) -> None:
        with self.history.database.transaction() as connection:
            pending = self.history.take_pending(self.run.id, self.shard.number)
            made = [decision for decision in pending if decision.finding in done]
            self.record(made)
            self.record(
                replace(d, action="skipped", text=d.text and f"{d.text} Skipped: {mask(skipped[d.finding])}")
                for d in pending
                if d.finding and d.finding in skipped
            )
            review_queue.remove(connection, sorted(done))
            for source, namespace in dict.fromkeys((d.source, d.namespace) for d in made):
                if source != self.context.database.location:  # which logs its own changes
                    auditing.log(
                        connection, self.run.actor, "fix", namespace=namespace, source=source, run=self.run.id
                    )
