"""Cron expressions in time zones."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, available_timezones

from memtend.model.errors import UsageError
from memtend.model.suggestions import unknown

_FIELDS = 5


def next_tick(cron: str, timezone: str, after: datetime | None = None) -> datetime:
    """The first tick after a time, by default now. Where clocks go back, a fixed hour ticks once."""
    from croniter import CroniterError, croniter

    start = (after or datetime.now(UTC)).astimezone(ZoneInfo(zone_name(timezone)))
    fields = cron.split()
    if len(fields) != _FIELDS and not cron.strip().startswith("@"):
        raise UsageError(f"'{cron}' is no cron expression. It has five fields, as in '0 3 * * SUN'.")
    try:
        ticks = croniter(" ".join(fields), start)
        tick: datetime = ticks.get_next(datetime)
        fixed_hour = len(fields) == _FIELDS and not fields[1].startswith("*")
        while fixed_hour and tick.replace(fold=0).astimezone(UTC) < tick.astimezone(UTC):
            tick = ticks.get_next(datetime)
    except CroniterError as error:
        raise UsageError(f"'{cron}' is no usable cron expression: {str(error).rstrip('.')}.") from error
    return tick.astimezone(UTC)


def zone_name(given: str) -> str:
    """The zone's proper spelling."""
    try:
        return ZoneInfo(given).key
    except (KeyError, ValueError, OSError):
        names = {name.lower(): name for name in available_timezones()}
    if name := names.get(given.strip().lower().replace(" ", "_")):
        return name
    raise unknown("time zone", given, names.values())


def local_zone() -> str:
    from tzlocal import get_localzone_name

    return get_localzone_name() or "UTC"
