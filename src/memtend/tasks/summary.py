"""A run's closing report. It has only counts, since every admin may read it."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta

from memtend.checks.registry import checks
from memtend.model.tasks import Statistics, TaskRun
from memtend.tasks.catalog import HYGIENE
from memtend.tasks.statistics import TREND_DAYS, memories_in
from memtend.text.display import counted, one_line
from memtend.text.secrets import mask

_MOST_ROWS = 12
_BARS = "·▁▂▃▄▅▆▇█"


def summary(
    run: TaskRun,
    sources: Mapping[str, tuple[Statistics, Statistics]],
    decided: Sequence[tuple[str, str, int]],
    warnings: Sequence[str],
    today: date,
) -> str:
    """`sources` gives each one's statistics before and after."""
    blocks = [[f"Warning: {warning}" for warning in warnings]]
    for source, (before, after) in sources.items():
        blocks.append([source, *_inventory(before, after)])
        if run.task == HYGIENE.name:
            blocks[-1] += _activity(after, today)
    if decided:
        blocks.append(
            ["Decisions", *(f"  {action:<11} {subject:<15} {n:>7,}" for action, subject, n in decided)]
        )
    if advice := list(_advice(run, [after for _, after in sources.values()])):
        blocks.append(["Recommendations", *(f"  - {line}" for line in advice)])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _inventory(before: Statistics, after: Statistics) -> Iterator[str]:
    yield f"  {'':<27}{'before':>8}{'after':>9}"
    yield f"  {'active memories':<27}{memories_in(before):>8,}{memories_in(after):>9,}"
    for group, label in (("statuses", "status"), ("types", "type")):
        then, now = before.get(group, {}), after.get(group, {})
        names = sorted(then | now, key=lambda name: (-then.get(name, 0), name))
        for name in names[:_MOST_ROWS]:
            shown = one_line(f"{label} {mask(name)}", 26)
            yield f"  {shown:<27}{then.get(name, 0):>8,}{now.get(name, 0):>9,}"
        if rest := names[_MOST_ROWS:]:
            yield f"  and {counted(len(rest), f'more {label}')}"


def _activity(statistics: Statistics, today: date) -> Iterator[str]:
    days = [statistics.get("days", {}).get(str(today - timedelta(days=ago)), 0) for ago in range(TREND_DAYS)][
        ::-1
    ]
    bars = "".join(_BARS[-(-count * (len(_BARS) - 1) // (max(days) or 1))] for count in days)
    yield f"  written in {TREND_DAYS} days: {sum(days):,} ({sum(days[-7:]):,} in the last 7)  {bars}"
    sessions = statistics.get("sessions", {})
    each = f", {sum(sessions.values()) / len(sessions):.1f} memories per session" if sessions else ""
    yield f"  sessions: {len(sessions):,}{each}"
    for name, entries in statistics.get("indexed", {}).items():
        wanted = counted(statistics["to index"][name], "memory")
        yield f"  index {name}: {counted(entries, 'entry')} for {wanted}"


def _advice(run: TaskRun, statistics: Sequence[Statistics]) -> Iterator[str]:
    open_findings = [item for each in statistics for item in each.get("checks", {}).items()]
    for check, advice in ((each.name, each.advice) for each in checks() if each.advice):
        if count := sum(n for name, n in open_findings if name in (f"{check} error", f"{check} warning")):
            yield advice.format(f"{count:,}")
    if run.queued and not run.request.dry_run:
        yield f"Review {counted(run.queued, 'finding')}: `memtend review`, or the dashboard."
    elif run.task == HYGIENE.name and statistics and not open_findings:
        yield "Nothing that was checked needs attention."
