"""Applying a plan: journal first, then the source."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from memtend.engine.credentials import Credentials
from memtend.engine.journal_entries import with_details, with_placeholders
from memtend.engine.recover import scrub, writing
from memtend.engine.workspace import Workspace
from memtend.history import erasure
from memtend.history.journal import JournalEntry, fixes_of, image_hash
from memtend.history.placeholders import PlaceholderWriter
from memtend.model.chunking import chunks
from memtend.model.errors import ChangedError, MemtendError
from memtend.model.fix import Add, Fix, Rewrite
from memtend.model.progress import Progress, silent
from memtend.model.run import MadeFix, Outcome, Plan, Run, new_run_id
from memtend.model.source import Capture, Skipped
from memtend.sources.protocol import Source
from memtend.text.secrets import known_secrets

_ATTEMPTS = 3  # against a writer that takes no lock
_LAST_COPY = (
    "it would remove the last copy of a credential, which no undo could bring back."
    " Redact it first: --include secret"
)


def apply(
    workspace: Workspace,
    plan: Plan,
    sources: Sequence[Source],
    run: Run | None = None,
    progress: Progress = silent,
) -> Outcome:
    """Make the plan's fixes. Calls that pass the same `run` are undone as one."""
    run = run or Run(id=new_run_id(), started_at=datetime.now(UTC))
    outcome = Outcome()
    by_key = {source.address.key: source for source in sources}
    for key in dict.fromkeys(finding.source for finding in plan.findings if finding.fix):
        fixes = [MadeFix.of(f, position) for position, f in enumerate(plan.findings) if f.source == key]
        Fixer(workspace, by_key[key], run, outcome).make(
            fixes, lambda: progress("Fixing", len(outcome.done) + len(outcome.skipped), len(plan.findings))
        )
    outcome.run = run.id if outcome.done else None
    return outcome


def _batches(fixes: Sequence[Fix], size: int | None) -> Iterator[Sequence[Fix]]:
    """Redactions go first and alone, so that no before-image holds their secrets."""
    for destroys in (True, False):
        yield from chunks((fix for fix in fixes if fix.destroys == destroys), size or len(fixes))


class Fixer:
    """Makes one source's fixes, and records the results in `outcome`."""

    def __init__(self, workspace: Workspace, source: Source, run: Run, outcome: Outcome) -> None:
        self._workspace, self._source, self._run, self._outcome = workspace, source, run, outcome
        self._key = source.address.key
        self._reduced_namespaces: set[str] = set()
        self._made: dict[str, MadeFix] = {}
        self._credentials = Credentials(workspace, source)

    def make(self, made: Sequence[MadeFix], report: Callable[[], object] = tuple) -> None:
        capabilities, outcome = self._source.capabilities, self._outcome
        self._made = {each.fix.id: each for each in made if each.fix}
        fixes = [each.fix for each in made if each.fix]
        refusal = capabilities.read_only_because or "this source cannot make that change"
        outcome.skipped += [Skipped(fix.id, refusal) for fix in fixes if not capabilities.allow(fix)]
        fixes = list(filter(capabilities.allow, fixes))
        try:
            if fixes and not self._source.journal():  # a store's journal is no more exposed than the store
                self._credentials.search({(fix.namespace, fix.owner) for fix in fixes})
                written = [c for fix in fixes for c in fix.changes if isinstance(c, Add | Rewrite)]
                texts = [text for change in written for text in (change.text, change.context)]
                self._credentials.secrets.update(known_secrets(texts, self._workspace.cache) if texts else ())
            for batch in _batches(fixes, capabilities.batch_size):
                report()
                self._write(batch)
        except (MemtendError, OSError) as error:
            outcome.failures.append(f"{self._source.name}: {error}")
        finally:
            self._note_emptied_namespaces()

    def _write(self, fixes: Sequence[Fix]) -> None:
        for _ in range(_ATTEMPTS):
            try:
                self._write_once(fixes)
                return
            except ChangedError as error:
                done, reason = set(self._outcome.done), str(error)
                if not (fixes := [fix for fix in fixes if fix.id not in done]):
                    return
        self._outcome.skipped += [Skipped(fix.id, reason) for fix in fixes]

    def _note_emptied_namespaces(self) -> None:
        """Undo takes a vanished namespace for an erased user, unless it was this run that emptied it."""
        if self._reduced_namespaces and not self._outcome.failures:
            emptied = self._reduced_namespaces - {namespace.name for namespace in self._source.namespaces()}
            self._workspace.journals.of(self._source.journal()).mark_emptied(self._run.id, self._key, emptied)

    def _capture(self, fixes: Sequence[Fix]) -> tuple[Capture, list[JournalEntry]]:
        """The edits to write, and the entries to journal."""
        capture, credentials = self._source.capture(fixes), self._credentials
        if fixes[0].destroys:
            entries = [
                JournalEntry(replace(edit, before=None), self._run.id, before_hash=image_hash(edit.before))
                for edit in capture.edits
            ]
            secrets = () if self._source.journal() else credentials.secrets
            return capture, list(map(PlaceholderWriter(secrets).entry, entries)) if secrets else entries
        entries = [JournalEntry(edit, self._run.id) for edit in capture.edits]
        made = {fix.id: self._made[fix.id] for fix in fixes}
        entries = with_details(entries, made, in_files=credentials.in_files)
        if not credentials.secrets:
            return capture, entries
        entries, losing = with_placeholders(self._source, entries, credentials)
        if not losing:
            return capture, entries
        rest = [fix for fix in fixes if fix.id not in losing]
        capture, entries = self._capture(rest) if rest else (Capture([]), [])
        refused = [Skipped(fix.id, _LAST_COPY) for fix in fixes if fix.id in losing]
        return replace(capture, skipped=[*capture.skipped, *refused]), entries

    def _write_once(self, fixes: Sequence[Fix]) -> None:
        source, run, destroys = self._source, self._run, fixes[0].destroys
        journals, own = self._workspace.journals, source.journal()
        main = journals.main
        with writing(self._workspace, source, self._outcome.done) as journal:
            is_separate = journal.database.location != main.database.location
            with source.lock():
                capture, entries = self._capture(fixes)
                if entries:
                    if is_separate:
                        main.begin(run, source.address)
                    if destroys:
                        erasure.before_redaction(journals, source.address, own, capture.secrets)
                    with journal.database.transaction():
                        journal.begin(run, source.address)
                        entries = journal.record(self._key, entries)
                    source.apply(capture.edits)
                    if destroys and own:
                        erasure.mask_sessions(own, capture.secrets)
                # In the source's own transaction, a batch is never seen pending.
                finished = own is not None and not destroys
                if finished:
                    journal.finish(self._key, entries)
            if entries and destroys:
                found = scrub(self._workspace, source, capture.secrets)
                self._outcome.unreachable += [copy for copy in found if copy not in self._outcome.unreachable]
            if not finished:
                journal.finish(self._key, entries)
        done = fixes_of(entries)
        if is_separate:
            main.add_counts(run.id, self._key, len(done), len(done) if destroys else 0)
        accounted = {*done, *(skipped.fix for skipped in capture.skipped)}
        self._outcome.done += done
        self._outcome.skipped += capture.skipped
        self._outcome.skipped += [
            Skipped(f.id, "it changes nothing now") for f in fixes if f.id not in accounted
        ]
        self._reduced_namespaces.update(
            e.namespace for e in capture.edits if e.after is None and e.namespace is not None
        )
