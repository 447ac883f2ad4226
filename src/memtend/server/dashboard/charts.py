"""The geometry of the charts. Each is drawn in a box of 100 by 100, which the page stretches."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate, count

from memtend.model.records import Growth
from memtend.model.tasks import FindingsOnDay
from memtend.text.display import counted


@dataclass(frozen=True)
class Chart:
    top: int  # the value at its upper edge
    days: Sequence[date]
    areas: Sequence[tuple[str, str]]  # a series' name and the points of its upper edge, the hindmost first
    tips: Sequence[str]  # one for each day


def growth_chart(growth: Sequence[Growth]) -> Chart:
    tips = [f"{counted(day.total, 'memory')}, {day.added:,} new" for day in growth]
    return _stacked([day.day for day in growth], ["total"], [[day.total] for day in growth], tips)


def findings_chart(scanned: Sequence[FindingsOnDay], days: Sequence[date]) -> Chart:
    """A day without a scan counts as the last one with one."""
    by_day = {found.day: [found.errors, found.warnings, found.infos] for found in scanned}
    rows, tips, latest = [], [], None
    for day in days:
        latest = by_day.get(day, latest)
        rows.append(latest or [0, 0, 0])
        tips.append("{:,} urgent, {:,} to look at, {:,} minor".format(*latest) if latest else "no scan yet")
    return _stacked(days, ["error", "warning", "info"], rows, tips)


def _stacked(days: Sequence[date], names: list[str], rows: list[list[int]], tips: list[str]) -> Chart:
    heights = [list(accumulate(row)) for row in rows]
    most = max(stack[-1] for stack in heights)
    top = next(n * 10**power for power in count() for n in (2, 4, 6, 8, 10) if n * 10**power >= most)
    width = 100 / len(days)

    def edge(series: int) -> str:
        levels = (100 - 100 * stack[series] / top for stack in heights)
        return " ".join(
            f"{i * width:.2f},{y:.1f} {(i + 1) * width:.2f},{y:.1f}" for i, y in enumerate(levels)
        )

    return Chart(top, days, [(name, edge(series)) for series, name in enumerate(names)][::-1], tips)
