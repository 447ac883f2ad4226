"""Checking, verifying and undoing for an agent that works for a caller."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from memtend.engine.scan import ScanScope, scan
from memtend.engine.workspace import Workspace
from memtend.model.errors import NotFoundError
from memtend.model.report import Report
from memtend.model.run import Outcome, Run
from memtend.model.snapshot import Repository
from memtend.model.source import Address
from memtend.service.maintenance import Maintenance
from memtend.service.store import Store
from memtend.sources.protocol import Source
from memtend.tasks.verify.verifier import Verifier


class AgentMaintenance:
    """It reaches the caller's own memories in the store, and for an admin the attached sources too."""

    def __init__(self, maintenance: Maintenance, caller: Store, agent: str) -> None:
        self._maintenance, self._caller, self._agent = maintenance, caller, caller.as_agent(agent)
        self._is_admin = caller.actor.is_admin
        own = maintenance.own
        self._reached = (maintenance.attached if self._is_admin else {}) | {own.key: own}

    def check(self, source: str = "", namespace: str = "") -> Report:
        with self._open(source, namespace) as opened:
            return scan(*opened)

    @contextmanager
    def verifier(self, source: str = "", namespace: str = "") -> Iterator[Verifier]:
        with self._open(source, namespace) as opened:
            yield Verifier(*opened)

    def undo(self, prefix: str = "") -> Outcome:
        """Of the runs that the caller may undo, it refuses a person's review and an injection's removal."""
        self._caller.require_person("undo")
        self._caller.require_admin("undo")
        with self._maintenance.context.workspace() as workspace:
            runs = [run for run in workspace.journals.runs(prefix.strip().lower()) if self._is_reached(run)]
            runs = (
                runs if prefix else [run for run in runs if not run.undone_at and not run.only_redacted][:1]
            )
            if len(runs) != 1:
                raise NotFoundError("There is no such run to undo in these sources, or the id is too short.")
            if runs[0].kind == "review" or self._removed_injection(workspace, runs[0]):
                why = f"Only the user may undo run {runs[0].id}: it is a review, or removed an injection."
                self._agent.refuse("undo", why)
        named = self._caller.acting_as(replace(self._caller.actor, agent=self._agent.actor.agent))
        return replace(self._maintenance.undo(named, runs[0].id), run=runs[0].id)

    def _is_reached(self, run: Run) -> bool:
        return all(address.key in self._reached for address in run.sources)

    def _removed_injection(self, workspace: Workspace, run: Run) -> bool:
        journals = workspace.journals
        journals.select(run.id)
        entries = (e for a in run.sources for e in journals.of(journals.own(a)).undoable(run.id, a.key))
        return any(made.check == "injection" for entry in entries for made in entry.detail.made)

    @contextmanager
    def _open(self, name: str, namespace: str) -> Iterator[tuple[Workspace, list[Source], ScanScope]]:
        maintenance = self._maintenance
        repository = Repository(maintenance.repo, named=True) if maintenance.repo and self._is_admin else None
        with maintenance.context.workspace() as workspace:
            sources = [maintenance.open(each, self._agent.actor, workspace) for each in self._chosen(name)]
            yield workspace, sources, ScanScope(namespace=namespace or None, repository=repository)

    def _chosen(self, name: str) -> list[Address]:
        """A name is only compared with those of the known sources. It is never opened."""
        names = {"store" if a == self._maintenance.own else a.key: a for a in self._reached.values()}
        chosen = [
            a
            for key, a in names.items()
            if not name or f"/{key}".endswith(f"/{Path(name).as_posix()}") or name == key
        ]
        if not chosen:
            raise NotFoundError(f"There is no source {name} here. There are: {', '.join(names)}.")
        return chosen
