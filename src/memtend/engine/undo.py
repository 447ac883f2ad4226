"""Undoing a run, or some of its fixes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace as replace_entry

from msgspec.structs import replace

from memtend.checks.registry import NAMES
from memtend.engine.apply import Fixer
from memtend.engine.checkouts import checkouts, require_same_file
from memtend.engine.credentials import Credentials
from memtend.engine.journal_entries import with_versions
from memtend.engine.plan import match_id
from memtend.engine.recover import recover_all, writing
from memtend.engine.reverse import groups, reversal, write
from memtend.engine.scan import ScanScope, scan
from memtend.engine.workspace import Workspace
from memtend.history import review_queue, scans
from memtend.history.journal import JournalEntry, fixes_of
from memtend.history.placeholders import PlaceholderReader, PlaceholderWriter
from memtend.model.errors import ChangedError, MemtendError, NotFoundError
from memtend.model.progress import Progress, silent
from memtend.model.run import Checkout, EditDetail, MadeFix, Outcome, Run
from memtend.model.source import Image, Namespace, Skipped
from memtend.sources.protocol import Source
from memtend.sources.registry import reopen
from memtend.store.database import Database
from memtend.text.secrets import MARK


def undo(
    workspace: Workspace,
    run: Run,
    sources: Sequence[Source] = (),
    progress: Progress = silent,
    fixes: Sequence[str] = (),
) -> Outcome:
    """Restore what a run changed, or what the `fixes` did. Sources not among `sources` are reopened.

    What clashes stays in the journal, so the undo can be tried again. The findings go back into
    the review queue, if it has their source.
    """
    outcome = Outcome(run=run.id)
    given = {source.address.key: source for source in sources}
    with ExitStack() as opened:
        undoers = []
        for address in run.sources:
            try:
                source = given.get(address.key) or opened.enter_context(closing(reopen(address)))
                recover_all(workspace, [source])
                undoers.append(_Undoer(workspace, source, run, outcome))
            except (MemtendError, OSError) as error:
                outcome.failures.append(f"{address.key}: {error}")
        held = [fix for undoer in undoers for fix in undoer.undoable()] if fixes else []
        missing = f"Run {run.id} holds no fix %s. `memtend history {run.id}` lists its fixes."
        try:
            wanted = {match_id(prefix, held, missing % prefix) for prefix in fixes}
        except NotFoundError:
            if outcome.failures:  # it may be in the source that did not open
                return outcome
            raise
        for undoer in undoers:
            undoer.undo(wanted, progress)
        if outcome.exit_code == 0 and wanted.issuperset(held):
            for journal in (*workspace.journals.existing(), *(undoer.journal for undoer in undoers)):
                journal.mark_undone(run.id)
        for undoer in undoers:
            with suppress(MemtendError, OSError):  # the next scan finds them too
                if queue := workspace.journals.store:
                    undoer.requeue(queue.database)
    return outcome


class _Undoer:
    """A fix that shares a file with others is undone with them all, and the others are made again."""

    def __init__(self, workspace: Workspace, source: Source, run: Run, outcome: Outcome) -> None:
        self._workspace, self._source, self._run, self._outcome = workspace, source, run, outcome
        self._key, self.journal = source.address.key, workspace.journals.of(source.journal())
        workspace.secret_free.pop(self._key, None)
        self._credentials = Credentials(workspace, source)
        self._present: set[str] = set()
        self._remade: frozenset[str] = frozenset()
        self._checks: set[str] = set()  # of the fixes that were undone
        self._namespaces: set[Namespace | None] = set()

    def undoable(self) -> list[str]:
        return fixes_of(self.journal.undoable(self._run.id, self._key))

    def undo(self, wanted: Collection[str], progress: Progress) -> None:
        """Undo the `wanted` fixes, or all if none is named."""
        again: list[list[MadeFix]] = []
        try:
            self._present = {namespace.name for namespace in self._source.namespaces()}
            batches = self.journal.batches(self._run.id, self._key)
            chosen = self._undone_together(batches, wanted) if wanted else None
            self._remade = frozenset(chosen or ()).difference(wanted)
            for batch in batches:
                progress("Undoing", len(self._outcome.done), len(wanted) or self._run.fixes)
                again.append(self._undo_batch(batch, chosen))
        except (MemtendError, OSError) as error:
            self._outcome.failures.append(f"{self._key}: {error}")
        for made in filter(None, reversed(again)):
            self._make_again(made)

    def requeue(self, queue: Database) -> None:
        if review_queue.AGENT_REQUEST in self._checks:
            review_queue.reopen_requests(self.journal.database, self._outcome.done)
        with queue.reading() as connection:
            is_reviewed = self._run.kind != "fix" or scans.address(connection, self._key)
        if is_reviewed and (checks := sorted(self._checks.intersection(NAMES))):
            namespaces = None if None in self._namespaces else list(filter(None, self._namespaces))
            report = scan(self._workspace, [self._source], ScanScope(only=checks, namespaces=namespaces))
            done = set(self._outcome.done)
            found = [finding for finding in report.findings if finding.id in done]
            review_queue.put(queue, found, owned=self._source.journal() is not None)

    def _undone_together(self, batches: Sequence[str], wanted: Collection[str]) -> set[str]:
        """The wanted fixes, those that share a unit with them, and those made to the same files later."""
        chosen, files = set[str](), set[str]()
        for group in (group for batch in reversed(batches) for group in groups(self.journal.batch(batch))):
            fixes, units = fixes_of(group), {entry.edit.unit for entry in group if entry.changes}
            named = [fix for fix in fixes if fix in wanted]
            repeatable = {made.id for entry in group for made in entry.detail.made if made.fix}
            if unrepeatable := [fix for fix in fixes if fix not in wanted and fix not in repeatable]:
                reason = f"it can only be undone together with {', '.join(unrepeatable[:10])}"
                self._outcome.skipped += [Skipped(fix, reason) for fix in named]
            elif named or not files.isdisjoint(units):
                chosen.update(fixes)
                files |= units if self._credentials.in_files else set()
        return chosen

    def _undo_batch(self, batch: str, chosen: Collection[str] | None) -> list[MadeFix]:
        """Give the fixes that are to be made again."""
        source = self._source
        with writing(self._workspace, source, self._outcome.done) as journal:
            with source.lock():
                entries = [e for e in journal.batch(batch) if chosen is None or e.edit.fixes[0] in chosen]
                reversing, journalled = self._reverse(entries), []
                if reversing:
                    secrets = self._credentials.secrets
                    hidden = list(map(PlaceholderWriter(secrets).entry, reversing)) if secrets else reversing
                    journalled = journal.record(self._key, hidden)
                    write(source, reversing)
                if source.journal():
                    journal.finish(self._key, journalled)
            if not source.journal():
                journal.finish(self._key, journalled)
        undone = fixes_of(reversing)
        self._outcome.done += [fix for fix in undone if fix not in self._remade]
        again = self._remade.intersection(undone)
        made = (made for entry in entries for made in entry.detail.made if made.id in again)
        return sorted(made, key=lambda each: each.position)

    def _reverse(self, entries: Sequence[JournalEntry]) -> list[JournalEntry]:
        units = [entry.edit.unit for entry in entries]
        current = self._source.images(units)
        here = dict(zip(units, checkouts(units), strict=True)) if self._credentials.in_files else {}
        reversing = []
        for group in reversed(groups(entries)):
            try:
                reversing += self._reverse_group(group, current, here)
            except ChangedError as error:
                refused = (fix for fix in fixes_of(group) if fix not in self._remade)
                self._outcome.skipped += [Skipped(fix, str(error)) for fix in refused]
        return reversing

    def _reverse_group(
        self, group: Sequence[JournalEntry], current: Mapping[str, Image], here: Mapping[str, Checkout]
    ) -> list[JournalEntry]:
        def secrets_now() -> Iterable[str]:
            edit = group[0].edit
            with suppress(MemtendError):  # a file that is no longer valid can still be restored
                self._credentials.search([(edit.namespace, edit.owner)])
            return self._credentials.in_namespace_of(edit)

        reader = PlaceholderReader(group, current, secrets_now)
        for entry in reader.entries:
            edit, name = entry.edit, entry.edit.namespace
            if edit.after is None and name is not None and name not in self._present and not entry.emptied:
                raise ChangedError(f"namespace '{name}' has been erased since, and stays erased")
            if entry.detail.checkout and edit.unit in here:
                require_same_file(edit, current[edit.unit], entry.detail.checkout, here[edit.unit])
        reversing = reversal(self._source, reader.entries, current)
        # A store's journal goes into its backups, so the two cannot be out of step.
        if not self._source.journal():
            if not any(entry.changes for entry in reversing):
                raise ChangedError(
                    f"{group[0].edit.unit} does not hold the fix: was it checked out, stashed or restored?"
                )
            if any(current.get(entry.edit.unit) != entry.edit.after for entry in reader.entries):
                secrets_now()  # what was written since is journalled too
            self._credentials.secrets |= reader.secrets
        if not reader.is_whole and any(map(_adds_mask, reversing)):
            self._outcome.masked += [fix for fix in fixes_of(group) if fix not in self._remade]
        made = [made for entry in group for made in entry.detail.made if made.id not in self._remade]
        self._checks.update(each.check for each in made)
        places = ((entry.edit.namespace, entry.edit.owner) for entry in group)
        self._namespaces.update(None if name is None else Namespace(name, owner) for name, owner in places)
        subjects = [MadeFix(id=each.id, subjects=each.subjects) for each in made]
        return [
            replace_entry(
                entry,
                detail=EditDetail(made=() if index else subjects, remade=self._remade & {*entry.edit.fixes}),
            )
            for index, entry in enumerate(reversing)
        ]

    def _make_again(self, made: Sequence[MadeFix]) -> None:
        workspace, outcome = self._workspace, Outcome()
        credentials = Credentials(workspace, self._source)
        if not self._source.journal():
            credentials.search({(each.fix.namespace, each.fix.owner) for each in made if each.fix})
        versions = {alias: version for version, alias in credentials.aliases().items()}
        made = [replace(each, fix=with_versions(each.fix, versions)) for each in made] if versions else made
        Fixer(workspace, self._source, self._run, outcome).make(made)
        for journal in workspace.journals.existing(self._source.journal()):  # the run has counted them before
            journal.add_counts(self._run.id, self._key, -len(outcome.done), 0)
        self._outcome.failures += outcome.failures
        self._outcome.skipped += [
            Skipped(skipped.fix, f"it came back too, and could not be made again: {skipped.reason}")
            for skipped in outcome.skipped
        ]


def _adds_mask(entry: JournalEntry) -> bool:
    return repr(entry.edit.after).count(MARK) > repr(entry.edit.before).count(MARK)
