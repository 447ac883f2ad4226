"""The Overview page."""

from collections import Counter
from collections.abc import Mapping, Sequence

from fastapi import APIRouter, Response

from memtend.model.records import Counts
from memtend.model.tasks import ScanSummary
from memtend.server.dashboard.cards import GROUPS, group_sizes, tier_sizes
from memtend.server.dashboard.charts import findings_chart, growth_chart
from memtend.server.dashboard.page_request import CurrentPage

router = APIRouter()

_DAYS = 90


@router.get("/")
def overview(request: CurrentPage) -> Response:
    """An admin's takes in every user and source. A member's is about their own memories."""
    caller = request.caller
    # First, so that the page asks again if a scan ends while it is drawn.
    scanning = caller.status.scan_state() == "running"
    overall = caller.status.overview() if request.actor.is_admin else None
    scanned, found = (None, overall.findings) if overall else caller.status.own_findings()
    counts, growth = overall.counts if overall else request.store.counts(), request.store.growth(days=_DAYS)
    attached = (
        [each.scan for each in overall.sources if each.scan and each.key != request.store_key]
        if overall
        else []
    )
    trend = caller.tasks.findings_over_time(_DAYS) if overall else []
    severities: Counter[str] = Counter()
    for each in found:
        severities[each.severity] += each.count
    return request.page(
        "overview.html",
        overall=overall,
        scanning=scanning,
        unchecked=overall.verdict == "unchecked" if overall else not scanned,
        severities=severities,
        tiers=tier_sizes(found),
        groups=[(name, GROUPS[name].title, size) for name, size in group_sizes(found).items() if size],
        counts=counts,
        elsewhere=sum(scan.memories for scan in attached),
        breakdowns=_breakdowns(counts, attached),
        growth=growth_chart(growth),
        trend=trend and findings_chart(trend, [day.day for day in growth]),
    )


def _breakdowns(counts: Counts, attached: Sequence[ScanSummary]) -> dict[str, list[tuple[str, int]]]:
    def together(own: Mapping[str, int], group: str) -> list[tuple[str, int]]:
        return sum((Counter(scan.figures.get(group, {})) for scan in attached), Counter(own)).most_common()

    return {
        "type": together(counts.types, "types"),
        "repository": together(counts.repos, "repositories"),
        "tool": together(counts.tools, "tools"),
    }
