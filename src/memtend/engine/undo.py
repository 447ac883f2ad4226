"""Taking a run back."""

from collections.abc import Sequence
from contextlib import ExitStack, closing

from memtend.engine.recover import recover_all, writing
from memtend.engine.take_back import groups, reversal, write
from memtend.engine.workspace import Workspace
from memtend.model.errors import ChangedError, MemtendError
from memtend.model.progress import Progress, silent
from memtend.model.run import Outcome, Run
from memtend.model.source import Skipped
from memtend.sources.detect import reopen
from memtend.sources.protocol import Source
from memtend.store.journal import Entry, fixes_of


def undo(
    workspace: Workspace, run: Run, sources: Sequence[Source] = (), progress: Progress = silent
) -> Outcome:
    """Restore what a run changed. Its sources are reopened, unless they are among `sources`.

    What clashes stays in the journal, so the undo can be tried again.
    """
    outcome = Outcome(run=run.id)
    given = {source.address.key: source for source in sources}
    with ExitStack() as opened:
        journals = workspace.journals()
        for address in run.sources:
            try:
                source = given.get(address.key) or opened.enter_context(closing(reopen(address)))
                recover_all(workspace, [source])
                _undo_source(workspace, source, run, outcome, progress)
                journals.append(workspace.journal_of(source))
            except (MemtendError, OSError) as error:
                outcome.failures.append(f"{address.key}: {error}")
        if outcome.exit_code == 0:
            for journal in journals:
                journal.mark_undone(run.id)
    return outcome


def _undo_source(
    workspace: Workspace, source: Source, run: Run, outcome: Outcome, progress: Progress
) -> None:
    key = source.address.key
    present = {namespace.name for namespace in source.namespaces()}
    for batch in workspace.journal_of(source).batches(run.id, key):
        progress("Undoing", len(outcome.done), run.fixes)
        with writing(workspace, source, outcome.done) as journal:
            with source.lock():
                reversing = _reverse(source, journal.batch(batch), present, outcome)
                if reversing:
                    reversing = journal.record(key, reversing)
                    write(source, reversing)
                if source.journal():
                    journal.settle(key, reversing)
            if not source.journal():
                journal.settle(key, reversing)
        outcome.done += fixes_of(reversing)


def _reverse(source: Source, entries: Sequence[Entry], present: set[str], outcome: Outcome) -> list[Entry]:
    current = source.images([entry.edit.unit for entry in entries])
    reversing = []
    for group in reversed(groups(entries)):
        try:
            for entry in group:
                name = entry.edit.namespace
                if (
                    entry.edit.after is None
                    and name is not None
                    and name not in present
                    and not entry.emptied
                ):
                    raise ChangedError(f"namespace '{name}' has been erased since, and stays erased")
            reversing += reversal(source, group, current)
        except ChangedError as error:
            outcome.skipped += [Skipped(fix, str(error)) for fix in fixes_of(group)]
    return reversing
