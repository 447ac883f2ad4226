"""The findings that wait for a person, and what a person decides about them."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Any, NoReturn, TypedDict, Unpack

from msgspec.structs import replace

from memtend.checks.registry import has_rivals
from memtend.engine import chosen_fixes
from memtend.engine.apply import apply
from memtend.engine.plan import match_id, plan_of
from memtend.engine.recover import recover_all
from memtend.history import agent_requests, dismissals, marking, review_queue, scans
from memtend.history.journal import Journal
from memtend.model.errors import ChangedError, NotFoundError, UsageError
from memtend.model.finding import Finding, FindingKey, QueuedFinding
from memtend.model.fix import Add, Archive, Change, RepairIndex, Retire, Rewrite
from memtend.model.memory import Memory
from memtend.model.progress import Progress, silent
from memtend.model.records import Page
from memtend.model.run import Outcome, Run, new_run_id
from memtend.model.source import Address, Capabilities, Skipped
from memtend.model.tasks import FindingCount
from memtend.service.maintenance import Maintenance
from memtend.service.store import Store, inputs
from memtend.service.tasks import Tasks
from memtend.store import auditing
from memtend.text.secrets import MARK

Ids = str | Sequence[str]
_Choice = Callable[[Finding, Capabilities], Finding]
_RESCAN_SECONDS = 8
_OWNER_ONLY = "Only its owner can read that confirmed memory, so only they may decide on it."


class Filters(TypedDict, total=False):
    check: Ids
    severity: str | None
    safety: str | None
    likely: bool  # only those with a likely fix
    tier: str | None  # "safe", "likely", or "review" for all others
    among: Sequence[str] | None  # ids, as from `search`
    source: str | None
    namespace: str | None
    dismissed: bool  # list the dismissed findings in place of those that wait
    run: str | None  # that proposed them


class Reviews:
    """Acts as the store handle's actor. A member reviews their own findings, and an admin everyone's.

    It reads what tasks stored. Each decision is one run, which `undo` takes back.

    A decision names a finding as ID@VERSION, its `versioned_id`, and is refused if it has changed since.
    The id alone will do while the finding has had only one version.
    """

    def __init__(self, maintenance: Maintenance, store: Store | None = None) -> None:
        self._maintenance, self._store = maintenance, store or maintenance.store
        self._actor, self._database = self._store.actor, self._store.database
        self._reader = None if self._actor.is_admin else self._actor

    def page(self, *, limit: int = 50, offset: int = 0, **filters: Unpack[Filters]) -> Page[QueuedFinding]:
        """The worst first."""
        agent_requests.refresh(self._database, self._reader)
        with self._database.reading(self._reader) as connection:
            page = review_queue.page(connection, *self._conditions(filters), limit=limit, offset=offset)
        return Page([self._shown(*item) for item in page.items], page.total, offset, limit)

    def counts(self, **filters: Unpack[Filters]) -> list[FindingCount]:
        with self._database.reading(self._reader) as connection:
            return review_queue.counts(connection, *self._conditions(filters))

    def ids(self, **filters: Unpack[Filters]) -> list[str]:
        """Of all that `page` would list."""
        return list(self._current_versions(filters))

    def versioned_ids(self, **filters: Unpack[Filters]) -> list[str]:
        """Of all that `page` would list, for a decision in bulk."""
        return [f"{id}@{version}" for id, version in self._current_versions(filters).items()]

    def search(self, words: str, **filters: Unpack[Filters]) -> list[str]:
        """The ids of the findings that have every word, in any case, in what the caller may read of them."""
        wanted = words.casefold().split()

        def matches(finding: Finding) -> bool:
            quoted = (part for memory in finding.memories for part in (memory.location, memory.text))
            said = " ".join((finding.check, finding.message, finding.location, *quoted)).casefold()
            return all(word in said or word == finding.id for word in wanted)

        return self.where(matches, **filters)

    def where(self, matches: Callable[[Finding], bool], **filters: Unpack[Filters]) -> list[str]:
        """The ids of the findings that pass a test. It is given only what the caller may read."""
        with self._database.reading(self._reader) as connection:
            queued = review_queue.each(connection, *self._conditions(filters))
            return [finding.id for finding, owner in queued if matches(self._shown(finding, owner))]

    def rescan(self, ids: Sequence[str]) -> bool:
        """Have these findings' sources scanned again, wait a few seconds, and say if any finding changed."""
        before = self.versioned_ids(among=ids)
        tasks, deadline = Tasks(self._maintenance), time.monotonic() + _RESCAN_SECONDS
        for key in (key for key in self._maintenance.sources if self.counts(among=ids, source=key)):
            run = tasks.start("scan", [key])
            while not tasks.get(run.id).finished and time.monotonic() < deadline:
                time.sleep(0.1)
        return self.versioned_ids(among=ids) != before

    def whole_id(self, prefix: str) -> str:
        return match_id(
            prefix, self.ids(), f"No finding {prefix} waits for review. `memtend review` lists them."
        )

    def get(self, id: str) -> QueuedFinding:
        return self.get_many([id])[0]

    def get_many(self, ids: Sequence[str]) -> list[QueuedFinding]:
        return [self._shown(*item) for item in self._load("review", ids)]

    def accept(
        self, ids: Ids, *, destroy: bool = False, by_name: bool = False, progress: Progress = silent
    ) -> Outcome:
        """Make the proposed fixes. A redaction cannot be undone, so it is skipped without `destroy`.

        A guess is accepted only alone: as one id, or in a list of one that was chosen `by_name`.
        """
        alone = isinstance(ids, str) or (by_name and len(ids) == 1)

        def as_proposed(finding: Finding, _: Capabilities) -> Finding:
            if finding.fix is None:
                raise UsageError(f"Finding {finding.id} has no fix.")
            if finding.fix.destroys and not destroy:
                raise UsageError(
                    f"Finding {finding.id} destroys a secret for good, so it needs its own confirmation."
                )
            if finding.fix.one_by_one and not alone:
                raise UsageError(f"Finding {finding.id} is a guess, so it must be named and accepted alone.")
            return finding

        return self._decide("accept", ids, as_proposed, progress)

    def keep(self, id: str, memory: str) -> Outcome:
        """Keep one of a finding's rival memories, named by its ref or id, and supersede the others."""

        def keeping(finding: Finding, _: Capabilities) -> Finding:
            if not has_rivals(finding):
                raise UsageError(f"The memories of finding {finding.id} are not rivals.")
            return chosen_fixes.keep_only(finding, _named(finding, memory))

        return self._decide("keep", id, keeping)

    def edit(self, id: str, text: str) -> Outcome:
        """Write the merge, the rewrite or the new note in one's own words."""
        text = inputs.text(text).strip()
        ((finding, owner),) = self._load("edit", id)
        if self._withheld(owner):
            self._refuse("edit", finding, "Only its owner may read or edit that text.")

        def rewording(finding: Finding, capabilities: Capabilities) -> Finding:
            if any(MARK in memory.text for memory in finding.memories) and MARK in text:
                raise UsageError("The text holds the mask of a secret. Redact the secret first.")
            return chosen_fixes.reworded(finding, text, capabilities)

        return self._decide("edit", id, rewording)

    def archive(self, ids: Ids, memory: str | None = None) -> Outcome:
        """Archive the named memory, else those that the fix would change, else the finding's only one."""

        def archiving(finding: Finding, capabilities: Capabilities) -> Finding:
            if "archive" not in capabilities.changes:
                raise UsageError(f"The source of finding {finding.id} cannot archive a memory.")
            chosen = list(finding.memories) if len(finding.memories) == 1 else finding.altered
            if memory is not None:
                chosen = [_named(finding, memory)]
            elif not chosen or (has_rivals(finding) and len(chosen) == len(finding.memories)):
                raise UsageError(f"Name which memory of finding {finding.id} is to be archived.")
            return chosen_fixes.archived(finding, chosen)

        return self._decide("archive", ids, archiving)

    def dismiss(self, ids: Ids) -> list[str]:
        """Hide findings until their text changes."""
        self._store.require_person("dismiss")
        loaded = self._load("dismiss", ids)
        for finding, owner in loaded:
            if self._withheld(owner) and (
                finding.check == agent_requests.CHECK or marking.quarantines(finding)
            ):
                self._refuse(
                    "dismiss", finding, "Only its owner can read that memory, so only they may dismiss this."
                )
        found = [finding for finding, _ in loaded]
        with self._maintenance.context.workspace() as workspace:
            dismissals.add(workspace.journals, found, self._own_journals(found, workspace), self._actor)
        self._log("dismiss", found)
        return [finding.id for finding in found]

    def restore(self, ids: Ids) -> list[QueuedFinding]:
        """Take dismissals back. Give the findings that are queued; a scan brings back any others."""
        self._store.require_person("restore")
        wanted, mine = list(_versions(ids)), (self._maintenance.own.key, self._actor.user)
        with self._database.reading() as connection:
            queued = review_queue.get(connection, wanted, *self._conditions({"dismissed": True}))
        found: list[Finding | FindingKey] = [finding for finding, _ in queued.values()]
        for id in (id for id in wanted if id not in queued):
            keys = [key for key in Journal(self._database).dismissed(id) if key.id == id]
            if not (keys and (self._actor.is_admin or (keys[0].source, keys[0].owner) == mine)):
                self._not_found("restore", id, {} if keys else None)
            found += keys
        with self._maintenance.context.workspace() as workspace:
            dismissals.remove(workspace.journals, found, self._own_journals(found, workspace), self._actor)
        return [self._shown(*item) for item in queued.values()]

    def undo(self, run: str) -> Outcome:
        return self._maintenance.undo(self._store, inputs.name(run, "run"))

    def _decide(self, action: str, ids: Ids, choose: _Choice, progress: Progress = silent) -> Outcome:
        """A finding that cannot be decided so is an error if it was named alone, and is skipped in a list."""
        self._store.require_person(action)
        loaded = self._load(action, ids)
        unreadable = {f.id for f, owner in loaded if self._withheld(owner) and needs_reading(f, action)}
        if unreadable and isinstance(ids, str):
            self._refuse(action, loaded[0][0], _OWNER_ONLY)
        chosen, skipped = [], [Skipped(id, _OWNER_ONLY) for id in unreadable]
        found, shown = [finding for finding, _ in loaded if finding.id not in unreadable], _versions(ids)
        with ExitStack() as opened:
            sources = {}
            for key, address in self._addresses(found).items():
                if address is None:
                    raise NotFoundError(f"{key} is not among the sources.")
                sources[key] = self._maintenance.open(address, self._actor, opened)
            for finding in found:
                try:
                    _require_as_shown(finding, shown[finding.id])
                    chosen.append(choose(finding, sources[finding.source].capabilities))
                except (ChangedError, UsageError) as error:
                    if isinstance(ids, str):
                        raise
                    skipped.append(Skipped(finding.id, str(error)))
            workspace = opened.enter_context(self._maintenance.context.workspace())
            recover_all(workspace, list(sources.values()))
            plan = plan_of(chosen)
            run = Run(id=new_run_id(), kind="review", owner=self._actor.user, started_at=datetime.now(UTC))
            outcome = apply(workspace, plan, list(sources.values()), run, progress)
        done = set(outcome.done)
        made = [finding for finding in plan.findings if finding.id in done]
        review_queue.remove_fixed(self._database, made)
        reworded = [f for f in made if f.fix and any(isinstance(c, Rewrite) for c in f.fix.changes)]
        marking.release_reworded(self._database, self._actor, reworded)
        self._log(action, made)
        outcome.skipped += [*plan.deferred, *skipped]
        return outcome

    def _refuse(self, action: str, finding: Finding, why: str) -> NoReturn:
        self._store.refuse(action, why, **_place(finding))

    def _log(self, action: str, findings: Sequence[Finding]) -> None:
        with self._database.transaction(self._actor) as connection:
            for finding in findings:
                detail: dict[str, Any] = {"decision": action, "finding": finding.id, "check": finding.check}
                auditing.log(connection, self._actor, "review", namespace=finding.namespace, **detail)

    def _current_versions(self, filters: Filters) -> dict[str, str]:
        agent_requests.refresh(self._database, self._reader)
        with self._database.reading(self._reader) as connection:
            return review_queue.versions(connection, *self._conditions(filters))

    def _conditions(self, filters: Filters) -> list[review_queue.Condition]:
        for name in filters.keys() - Filters.__optional_keys__:
            raise TypeError(f"unexpected keyword argument '{name}'")
        check, likely = inputs.names(filters.pop("check", ()), "check"), filters.pop("likely", False)
        dismissed, among = bool(filters.pop("dismissed", False)), filters.pop("among", None)
        wanted = {name: inputs.text(value, name) for name, value in filters.items() if value is not None}
        conditions = review_queue.matching(
            check=check, likely=likely, among=among, dismissed=dismissed, **wanted
        )
        if not self._actor.is_admin:
            conditions += review_queue.matching(source=self._maintenance.own.key, owner=self._actor.user)
        return conditions

    def _load(self, action: str, ids: Ids) -> list[tuple[QueuedFinding, str]]:
        agent_requests.refresh(self._database, self._reader)
        wanted = list(_versions(ids))
        with self._database.reading() as connection:
            found = review_queue.get(connection, wanted, *self._conditions({}))
            missing = [id for id in wanted if id not in found]
            foreign = review_queue.get(connection, missing, *review_queue.matching(dismissed=False))
        if missing:
            self._not_found(
                action, missing[0], _place(foreign[missing[0]][0]) if missing[0] in foreign else None
            )
        return [found[id] for id in wanted]

    def _not_found(self, action: str, id: str, foreign: dict[str, str] | None) -> NoReturn:
        """Another user's finding is answered like one that does not exist, but counts as a refusal."""
        if foreign is not None:
            self._store.log_refusal(self._actor, action, foreign.get("namespace"), foreign.get("memory"))
        raise NotFoundError(f"No finding {id} waits for review.")

    def _addresses(self, findings: Sequence[Finding | FindingKey]) -> dict[str, Address | None]:
        """A source that is not attached is reached only as a task's run reached it."""
        with self._database.reading() as connection:
            keys = dict.fromkeys(finding.source for finding in findings)
            return {key: self._maintenance.sources.get(key) or scans.address(connection, key) for key in keys}

    def _own_journals(
        self, findings: Sequence[Finding | FindingKey], opened: ExitStack
    ) -> dict[str, Journal | None]:
        addresses = self._addresses(findings).items()
        return {key: self._maintenance.own_journal(at, self._actor, opened) for key, at in addresses if at}

    def _withheld(self, owner: str) -> bool:
        return owner not in ("", *self._actor.reads)

    def _shown(self, finding: QueuedFinding, owner: str) -> QueuedFinding:
        return _without_text(finding) if self._withheld(owner) else finding


def _place(finding: Finding) -> dict[str, str]:
    return {"namespace": finding.namespace} | ({"memory": finding.memories[0].id} if finding.memories else {})


def split_version(name: str) -> tuple[str, str | None]:
    """The id, and the version if the name is ID@VERSION."""
    id, has_version, version = name.partition("@")
    return id, version if has_version else None


def _versions(ids: Ids) -> dict[str, str | None]:
    return dict(split_version(inputs.name(id, "id")) for id in ([ids] if isinstance(ids, str) else ids))


def _require_as_shown(finding: QueuedFinding, version: str | None) -> None:
    if version is None and finding.revised:
        raise ChangedError(
            f"Finding {finding.id} has changed since it was first queued."
            " Look at it again, and name it as ID@VERSION."
        )
    if version not in (None, finding.version):
        raise ChangedError(f"Finding {finding.id} has changed since it was shown. Look at it again.")


def needs_reading(finding: Finding, action: str) -> bool:
    """Whether a decision could overrule what a person confirmed. No safe fix or redaction does."""
    if action == "accept" and finding.fix and (finding.fix.safety == "safe" or finding.fix.destroys):
        return False
    return any(memory.status == "confirmed" for memory in finding.memories)


def _named(finding: Finding, name: str) -> Memory:
    for field in ("ref", "id"):
        if len(matches := [memory for memory in finding.memories if getattr(memory, field) == name]) == 1:
            return matches[0]
    choices = ", ".join(memory.ref for memory in finding.memories[:10])
    raise NotFoundError(f"Finding {finding.id} has no single memory {name}. It has: {choices}.")


def _without_text(finding: QueuedFinding) -> QueuedFinding:
    kept = ("id", "ref", "version", "location", "status", "created_at")
    fix = finding.fix
    return replace(
        finding,
        message=f"{finding.check} at {finding.location}",
        evidence=(),
        memories=tuple(
            Memory(text="", **{name: getattr(m, name) for name in kept}) for m in finding.memories
        ),
        fix=fix
        and replace(
            fix, summary="Make the proposed fix", changes=tuple(map(_change_without_text, fix.changes))
        ),
    )


def _change_without_text(change: Change) -> Change:
    match change:
        case Add():
            return Add("", supersedes=change.supersedes)
        case Rewrite():
            return Rewrite(change.target, "")
        case Retire() | Archive():
            return replace(change, reason="")
        case RepairIndex():
            return replace(change, old="", new="")
    return change
