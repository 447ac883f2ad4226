"""Reading sources, running the checks on them, and building the report."""

import dataclasses
import gc
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from memtend.checks.context import Context
from memtend.checks.registry import NAMES, checks, load
from memtend.engine.background import in_background
from memtend.engine.findings_cache import MASKING_CHECK, find_secrets, run_cached_checks, run_checks
from memtend.engine.fix_policy import apply_fix_policy
from memtend.engine.scan_cache import ScanCache
from memtend.engine.workspace import SecretFree, Workspace
from memtend.history import dismissals, verifications
from memtend.model.digest import digest
from memtend.model.errors import NotFoundError, SourceError
from memtend.model.finding import Finding, Unchecked
from memtend.model.progress import Progress, silent
from memtend.model.report import Inventory, Report, urgency
from memtend.model.run import needing_person, was_undone
from memtend.model.settings import CheckSettings
from memtend.model.snapshot import Instructions, Repository, Snapshot
from memtend.model.source import Namespace, is_within
from memtend.model.suggestions import unknown
from memtend.model.verification import Coverage
from memtend.sources.corruption import explaining_corruption
from memtend.sources.protocol import Source
from memtend.text import probes
from memtend.text.cache import Cache

if TYPE_CHECKING:
    from memtend.engine.masking import Masker

# Small namespaces are checked together, up to this many records. It bounds memory, too.
_BATCH_RECORDS = 20_000


@dataclass(frozen=True, kw_only=True)
class ScanScope:
    """What to check."""

    only: Sequence[str] = ()  # checks; by default, all that the settings leave on
    namespace: str | None = None  # with those below it, after "." or "/"
    namespaces: Sequence[Namespace] | None = None  # exactly these, such as a worker's share
    sample: int | None = None
    repository: Repository | None = None
    instructions: Sequence[Instructions] = ()
    with_verdicts: bool = True  # whether what readers have found counts
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    observe: Callable[[Sequence[Snapshot]], object] | None = None  # is shown each batch, masked


@dataclass
class _SameRepositories:
    """What consecutive batches about the same repositories have read of them, and the probes for that."""

    roots: set[str] = field(default_factory=set)
    read: dict[str, Any] = field(default_factory=dict)
    answers: probes.Answers = field(default_factory=dict)

    @contextmanager
    def of(self, snapshots: Sequence[Snapshot]) -> Iterator[dict[str, Any]]:
        roots = {snapshot.repository.root for snapshot in snapshots if snapshot.repository}
        if not roots or roots != self.roots:
            self.roots, self.read, self.answers = roots, {}, {}
        with probes.noting() as answers:
            answers |= self.answers
            self.answers = answers
            yield self.read
        for asked in probes.asked(answers):
            probes.note(*asked)


def scan(
    workspace: Workspace, sources: Sequence[Source], scope: ScanScope, progress: Progress = silent
) -> Report:
    for name in scope.only:
        if name not in NAMES:
            raise unknown("check", name, NAMES)
    inventories = []
    results: list[Finding | Unchecked] = []
    failures = []
    context = partial(Context, scope.now, workspace.settings.check, workspace.cache, progress)
    view = (scope.only, scope.namespace, scope.namespaces, scope.sample, scope.repository, scope.instructions)
    whole = scope.namespace is None and scope.namespaces is None and scope.sample is None
    recalling, repositories = context(), _SameRepositories()
    for source in sources:
        secret_free = SecretFree(time.time(), set(), whole)
        verdicts = {}
        if scope.with_verdicts:
            verdicts = verifications.read(workspace.journals, source.address.key, source.journal())
        cache = ScanCache(source, view, list(verdicts.items()), recalling)
        if not scope.observe and (known := cache.recall()):
            inventories.append(known[0])
            results += known[1]
            workspace.secret_free[source.address.key] = secret_free  # or it would not be cached
            continue
        inventories.append(inventory := Inventory(source=source.name, address=source.address))
        found: list[Finding | Unchecked] = []
        try:
            with probes.noting() as answers:
                for snapshots in read(source, scope, progress, verdicts):
                    for snapshot in snapshots:
                        cache.saw(snapshot)
                    with repositories.of(snapshots) as known_of:
                        found += _check(snapshots, context(known_of), scope, inventory, cache, secret_free)
            # Sorted before it is cached, since knowing the checks' order means importing them.
            found.sort(key=lambda each: load(each.check).order if isinstance(each, Finding) else 0)
            cache.keep(inventory, found, answers)
            workspace.secret_free[source.address.key] = secret_free
        except SourceError as error:
            failures.append(error)
            found.append(Unchecked(source.name, str(error)))
        results += found
    if not any(inventory.namespaces for inventory in inventories):
        if failures:
            raise failures[0]
        if scope.namespace is not None:
            raise NotFoundError(f"There is no namespace '{scope.namespace}' in these sources.")
    return _report(workspace, sources, inventories, results)


def chosen_checks(only: Sequence[str], settings: CheckSettings) -> list[str]:
    chosen = checks(only or set(NAMES) - set(settings.disable))
    return [check.name for check in chosen if only or check.default or check.name in settings.enable]


def read(
    source: Source,
    scope: ScanScope,
    progress: Progress = silent,
    verdicts: verifications.ByPlace | None = None,
) -> Iterator[list[Snapshot]]:
    """Stream a source in batches of snapshots. Their secrets are not masked."""
    with explaining_corruption(source.name), _without_gc():
        namespaces = select_namespaces(source, scope)
    total, done = sum(namespace.size for namespace in namespaces), 0
    for batch in batched(namespaces):
        progress(f"Reading {source.name}", done, total)
        with explaining_corruption(source.name), _without_gc():
            snapshots = list(source.read(batch))
        yield [
            replace(
                snapshot,
                repository=scope.repository or snapshot.repository,
                instructions=(*snapshot.instructions, *scope.instructions),
                verifications=(verdicts or {}).get((snapshot.owner, snapshot.namespace), {}),
            )
            for snapshot in snapshots
        ]
        done += sum(namespace.size for namespace in batch)


@contextmanager
def _without_gc() -> Iterator[None]:
    """Reading makes objects by the million and no cycles, so looking for those is a waste."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def select_namespaces(source: Source, scope: ScanScope) -> Sequence[Namespace]:
    namespaces = source.namespaces() if scope.namespaces is None else scope.namespaces
    if scope.namespace is not None:
        namespaces = [n for n in namespaces if is_within(n.name, scope.namespace)]
    if scope.sample is not None:
        # Spread over the source, yet the same each time, so that `fix` repairs what `check` showed.
        namespaces = sorted(namespaces, key=lambda n: digest(n.owner, n.name))[: scope.sample]
    return namespaces


def batched(namespaces: Sequence[Namespace], records: int = _BATCH_RECORDS) -> Iterator[list[Namespace]]:
    batch: list[Namespace] = []
    size = 0
    for namespace in namespaces:
        if batch and size + namespace.size > records:
            yield batch
            batch, size = [], 0
        batch.append(namespace)
        size += max(namespace.size, 1)
    if batch:
        yield batch


def masker_for(snapshots: Sequence[Snapshot], context: Context) -> "tuple[Masker, list[Finding | Unchecked]]":
    """Run the `secret` check, which masking needs even where its findings are not wanted."""
    from memtend.engine.masking import Masker

    results = find_secrets(snapshots, context)
    return Masker([result for result in results if isinstance(result, Finding)], context.cache), results


def _check(
    snapshots: Sequence[Snapshot],
    context: Context,
    scope: ScanScope,
    inventory: Inventory,
    cache: ScanCache,
    secret_free: SecretFree,
) -> Iterator[Finding | Unchecked]:
    """Check one batch, and add it to `inventory` and `secret_free`."""
    load(MASKING_CHECK)  # here, since two threads that import one package can deadlock
    uses_git = any(snapshot.repository for snapshot in snapshots)
    with in_background(partial(masker_for, snapshots), context, threaded=uses_git) as masking:
        names = chosen_checks(scope.only, context.settings)  # which imports them
        masker, secrets = masking()
    with_secret = {(found.namespace, found.owner) for found in secrets if isinstance(found, Finding)}
    secret_free.namespaces |= {(snapshot.namespace, snapshot.owner) for snapshot in snapshots} - with_secret
    secret_free.whole &= not with_secret
    if secrets:
        cache.forgo()
    if any(isinstance(result, Unchecked) for result in secrets):  # so masking may miss some
        context = dataclasses.replace(context, cache=Cache(), repositories={})
    snapshots = [masker.snapshot(snapshot) for snapshot in snapshots]
    for snapshot in snapshots:
        inventory.count(snapshot)  # masked, as tags are printed
    if scope.observe:
        scope.observe(snapshots)
    others = [name for name in names if name != MASKING_CHECK]
    results = masker.results(secrets if MASKING_CHECK in names else ())
    work = partial(_run_uncached, [n for n in others if not load(n).cacheable], snapshots, inventory)
    with in_background(work, context, threaded=uses_git) as uncached:
        results += run_cached_checks([n for n in others if load(n).cacheable], snapshots, context, masker)
        results += masker.results(uncached())
    by_namespace: defaultdict[tuple[str, str], list[Finding]] = defaultdict(list)
    for result in results:
        if isinstance(result, Unchecked):
            yield result
        else:
            by_namespace[result.owner, result.namespace].append(result)
    for snapshot in snapshots:
        yield from snapshot.unreadable
        yield from apply_fix_policy(by_namespace[snapshot.owner, snapshot.namespace], snapshot)


def _run_uncached(
    names: Sequence[str], snapshots: Sequence[Snapshot], inventory: Inventory, context: Context
) -> list[Finding | Unchecked]:
    results = run_checks(names, snapshots, context)
    if "refuted" in names:
        from memtend.checks.refuted.standing import coverage_of

        inventory.coverage = Coverage.total([inventory.coverage, coverage_of(snapshots, context)])
    return results


def _report(
    workspace: Workspace,
    sources: Sequence[Source],
    inventories: Sequence[Inventory],
    results: Sequence[Finding | Unchecked],
) -> Report:
    findings = [result for result in results if isinstance(result, Finding)]
    order = {check: number for number, check in enumerate(dict.fromkeys(f.check for f in findings))}
    rank = urgency(inventories)
    findings.sort(key=lambda finding: (rank(finding), order[finding.check]))
    dismissed, undone = set[str](), dict[str, set[str]]()
    for source in sources:
        if any(finding.source == source.address.key for finding in findings):
            key, own = source.address.key, source.journal()
            dismissed |= dismissals.read(workspace.journals, key, own)
            undone[key] = dismissals.read(workspace.journals, key, own, "undone")
    findings = [needing_person(f) if was_undone(f, undone.get(f.source, set())) else f for f in findings]
    unchecked = dict.fromkeys(result for result in results if isinstance(result, Unchecked))
    return Report(
        sources=inventories,
        findings=[finding for finding in findings if not dismissals.is_dismissed(finding, dismissed)],
        dismissed=[finding for finding in findings if dismissals.is_dismissed(finding, dismissed)],
        unchecked=[_masked(item) for item in unchecked],
    )


def _masked(item: Unchecked) -> Unchecked:
    from memtend.text.secrets import mask

    return Unchecked(item.location, mask(item.reason))
