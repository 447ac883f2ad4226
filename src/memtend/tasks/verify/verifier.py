"""The two steps that every reader goes through."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from msgspec import structs

from memtend.checks.context import Context
from memtend.checks.refuted.standing import Standing
from memtend.checks.shared.repository_access import absence
from memtend.engine.scan import ScanScope, masker_for, read, scan
from memtend.engine.workspace import Workspace
from memtend.history import verifications
from memtend.model.errors import NotFoundError, SourceError
from memtend.model.finding import Unchecked
from memtend.model.verification import ReaderVerdict, ReadingBatch, RefusedVerdict, Submission, Verification
from memtend.sources.protocol import Source
from memtend.tasks.verify.batches import next_batch
from memtend.tasks.verify.verdicts import VerdictError, Verdicts, accept, parse, shown_later, written_by
from memtend.text.secrets import secrets_by_value

_SUSPECTING = ("dead-path", "dead-name", "changed-value", "outdated", "conflict", "injection")


class Verifier:
    """Each step reads the sources afresh, since a reader takes its time."""

    def __init__(self, workspace: Workspace, sources: Sequence[Source], scope: ScanScope) -> None:
        self._workspace, self._sources, self._scope = workspace, sources, scope

    def next(self) -> ReadingBatch:
        """It changes nothing, so it gives the same batch until verdicts are submitted."""
        return self._batch(list(self._standings()))

    def submit(self, given: Verdicts) -> Submission:
        """Keep the verdicts whose evidence holds, and say why each of the others is refused."""
        verdicts, standings, now = parse(given), self._standings(), datetime.now(UTC)
        offered = {passage.id for passage in self._batch(list(standings)).memories}
        homes = {id: standing for standing in standings for id in standing.by_id}
        homes |= {id: standing for standing in reversed(standings) for id in standing.due}
        texts = ["\n".join(written_by(v)) if isinstance(v, ReaderVerdict) else v.reason for v in verdicts]
        new: dict[Standing, list[Verification]] = {standing: [] for standing in standings}
        accepted, refused = dict[str, str](), list[RefusedVerdict]()
        for verdict, secrets in zip(verdicts, secrets_by_value(texts), strict=True):
            try:
                if secrets:
                    raise VerdictError("its correction or its evidence holds a credential")
                if isinstance(verdict, RefusedVerdict):
                    raise VerdictError(verdict.reason)
                if not (home := homes.get(verdict.id)):
                    raise VerdictError(
                        "no memory has this id now. It may have been edited, or be in another source"
                    )
                if verdict.id in accepted:
                    raise VerdictError("this memory has an earlier verdict in the same list")
                new[home] += (kept := accept(verdict, home, now))
                home.verifications[verdict.id], accepted[verdict.id] = kept[0], verdict.verdict
            except VerdictError as error:
                refused.append(RefusedVerdict(verdict.id, str(error)))
        answered = offered & {verdict.id for verdict in verdicts}
        remaining = sum(len(standing.due) for standing in standings)
        remaining -= sum(id in homes[id].due for id in accepted)
        refusals = {each.id: shown_later(each) for each in refused}
        # What is left of the batch goes last. If it comes back and none of it is answered, it is set aside.
        for id in offered - accepted.keys() if answered or not verdicts else ():
            home, memory = homes[id], homes[id].by_id[id][0]
            if id not in home.verifications or id in refusals:
                earlier = home.verifications.get(id, Verification(id, "skipped", now, (memory.ref,)))
                new[home].append(structs.replace(earlier, refusal=refusals.get(id, "")))
            elif not verdicts:
                new[home].append(
                    Verification(id, "unsure", now, (memory.ref,), rests_on=home.rests_on(memory))
                )
                remaining -= 1
        for standing, source in standings.items():
            verifications.save(self._workspace.journals, standing.snapshot, source.journal(), new[standing])
        return Submission(list(accepted), refused, list(accepted.values()).count("false"), remaining)

    def _standings(self) -> dict[Standing, Source]:
        workspace, found = self._workspace, dict[Standing, Source]()
        context = Context(settings=workspace.settings.check, cache=workspace.cache)
        for source in self._sources:
            verdicts = verifications.read(workspace.journals, source.address.key, source.journal())
            for snapshots in read(source, self._scope, verdicts=verdicts):
                masker, results = masker_for(snapshots, context)
                missing = (problem for snapshot in snapshots for problem in absence(snapshot.repository))
                for problem in (*(each for each in results if isinstance(each, Unchecked)), *missing):
                    raise SourceError(f"{problem.location}: {problem.reason}")
                found |= {Standing(masker.snapshot(snapshot), context): source for snapshot in snapshots}
        if not found and self._scope.namespace is not None:
            raise NotFoundError(f"There is no namespace '{self._scope.namespace}' in these sources.")
        return found

    def _batch(self, standings: Sequence[Standing]) -> ReadingBatch:
        if not any(standing.due for standing in standings):
            return ReadingBatch([], 0)
        # All the checks, so that this and a first `check` share a cached result, which no verdict outdates.
        scope = replace(self._scope, with_verdicts=False, now=datetime.now(UTC))
        report = scan(self._workspace, self._sources, scope)
        suspicions = {
            (finding.source, memory.ref): finding
            for finding in reversed(report.findings)
            if finding.check in _SUSPECTING
            for memory in finding.memories
        }
        return next_batch(standings, suspicions)
