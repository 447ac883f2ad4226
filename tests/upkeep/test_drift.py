from msgspec.structs import replace

from memtend.checks import drift
from memtend.checks.context import Context
from memtend.model.index import Index, IndexEntry
from memtend.model.snapshot import Snapshot
from memtend.model.source import Capabilities

INDEX = Index(
    name="chroma",
    entries=[
        IndexEntry("fine", "h", "m", 4),
        IndexEntry("unrecorded"),
        IndexEntry("orphan"),
        IndexEntry("stale", "old", "m", 4),
        IndexEntry("model", "h", "other", 4),
        IndexEntry("width", "h", "m", 8),
        IndexEntry("zero", "h", "m", 4, zero=True),
    ],
    expected=dict.fromkeys(("fine", "unrecorded", "missing", "stale", "model", "width", "zero"), "h"),
    model="m",
    width=4,
    repairs=frozenset({"drop", "add", "replace"}),
    remedy="Rebuild it.",
)


def findings(index):
    snapshot = Snapshot(source="s", namespace="n", capabilities=Capabilities(), memories=(), indexes=[index])
    return list(drift.find([snapshot], Context()))


def test_each_kind_of_drift_gets_its_repair():
    repairs = {change.entry: change.action for finding in findings(INDEX) for change in finding.fix.changes}
    replaced = dict.fromkeys(("stale", "model", "width", "zero"), "replace")
    assert repairs == {"missing": "add", "orphan": "drop", **replaced}


def test_what_the_source_cannot_repair_gets_its_remedy():
    found = findings(replace(INDEX, repairs=frozenset({"drop"})))
    assert [bool(finding.fix) for finding in found].count(True) == 1
    assert all(finding.message.endswith("Rebuild it.") != bool(finding.fix) for finding in found)


def test_an_index_that_is_the_last_copy_is_dropped_only_on_review():
    found = findings(replace(INDEX, entries=[IndexEntry(str(n)) for n in range(150)], expected={}))
    assert [finding.fix.safety for finding in found] == ["review", "review"]
