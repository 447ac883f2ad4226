"""Keeping a finding quiet, given only its id."""

from contextlib import closing, nullcontext

import msgspec

from memtend.engine.plan import match_id
from memtend.engine.scan import ScanScope
from memtend.engine.workspace import Workspace
from memtend.model.digest import digest
from memtend.model.report import Report
from memtend.model.source import Address
from memtend.sources.detect import reopen
from memtend.text.cache import Cache

_SHELF = "shown"
_Shown = tuple[Address, dict[str, str]]  # each finding's owner, by its id


def remember_shown(workspace: Workspace, report: Report, scope: ScanScope) -> None:
    """Note which source each finding is in, so that dismissing one needs no second scan."""
    owners: dict[str, dict[str, str]] = {inventory.address.key: {} for inventory in report.sources}
    for finding in (*report.findings, *report.quiet):
        owners[finding.source][finding.id] = finding.owner
    view = (scope.only, scope.namespace, scope.sample)
    cache = workspace.cache
    for address in (inventory.address for inventory in report.sources):
        key, entry = digest(address.key, view), msgspec.msgpack.encode((address, owners[address.key]))
        if cache.get(_SHELF, [key]).get(key) != entry and _holds_no_secret(address, cache):
            cache.put(_SHELF, {key: entry})


def set_dismissed(workspace: Workspace, prefix: str, *, dismissed: bool) -> str:
    """Dismiss a finding that a scan has shown, or bring it back. Gives its whole id."""
    shown = [msgspec.msgpack.decode(entry, type=_Shown) for entry in workspace.cache.shelf(_SHELF).values()]
    finding = match_id(prefix, (finding for _, owners in shown for finding in owners))
    address, owner = next((address, owners[finding]) for address, owners in shown if finding in owners)
    # A store keeps its own dismissals, for all who use it. No other source needs to be opened.
    with closing(reopen(address)) if address.kind == "memtend" else nullcontext() as store:
        if dismissed:
            journal = workspace.journal_of(store) if store else workspace.journal
            journal.silence(address.key, {finding: owner}, "dismissed")
        else:
            for journal in workspace.journals(store):
                journal.unsilence(finding)
    return finding


def _holds_no_secret(address: Address, cache: Cache) -> bool:
    from memtend.text.secrets import may_be_cached

    return may_be_cached([address.key], cache)
