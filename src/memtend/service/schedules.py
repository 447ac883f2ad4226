"""Listing, enabling, editing and disabling schedules."""

from collections.abc import Sequence

from msgspec.structs import replace

from memtend.model.errors import UsageError
from memtend.model.tasks import Schedule, Task
from memtend.service.run_requests import Ordering
from memtend.service.store import inputs
from memtend.store import schedules
from memtend.tasks.cron import local_zone, next_tick, zone_name


class Scheduling(Ordering):
    def schedules(self) -> list[Schedule]:
        """Those that were set, and the suggestions of the other tasks, which are disabled."""
        known = self.catalog().tasks
        with self._database.reading() as connection:
            listed = schedules.stored(connection)
        for name, task in known.items():
            if task.cron and name not in listed:
                listed[name] = Schedule(task=name, cron=task.cron, timezone=task.timezone or local_zone())
        return [
            replace(each, outdated=bool(each.request and name in known and known[name] != each.request.task))
            for name, each in sorted(listed.items())
        ]

    def enable(
        self,
        task: str | Task,
        sources: Sequence[str] = (),
        *,
        cron: str | None = None,
        timezone: str | None = None,
        namespace: str | None = None,
        write: bool = False,
    ) -> Schedule:
        """The schedule keeps the task as it is now, so a later change to its file gets no access unasked."""
        request = self._request(task, sources, namespace, write=write, dry_run=False)
        schedule = self._edited(request.task.name, cron, timezone, request.task)
        return self._save(
            replace(schedule, enabled=True, request=request, enabled_by=self._actor.user, outdated=False)
        )

    def edit(self, task: str, *, cron: str | None = None, timezone: str | None = None) -> Schedule:
        """Change when a schedule ticks, and nothing else."""
        return self._save(self._edited(task, cron, timezone))

    def disable(self, task: str) -> Schedule:
        return self._save(replace(self._edited(task, None, None), enabled=False))

    def _edited(
        self, name: str, cron: str | None, timezone: str | None, task: Task | None = None
    ) -> Schedule:
        schedule = next((each for each in self.schedules() if each.task == name), None)
        if schedule is None:
            task = task or self.catalog().named(inputs.name(name, "task"))
            if not (cron or task.cron):
                raise UsageError(
                    f"The task {task.name} has no schedule. Give a cron expression, as in '0 3 * * SUN'."
                )
            schedule = Schedule(task=task.name, cron=task.cron or "", timezone=task.timezone or local_zone())
        return replace(
            schedule,
            cron=schedule.cron if cron is None else inputs.name(cron, "cron expression"),
            timezone=zone_name(schedule.timezone if timezone is None else inputs.name(timezone, "time zone")),
        )

    def _save(self, schedule: Schedule) -> Schedule:
        tick = next_tick(schedule.cron, schedule.timezone)
        schedule = replace(schedule, next_at=tick if schedule.enabled else None)
        schedules.save(self._database, schedule)
        write = bool(schedule.request and schedule.request.write)
        self._log("schedule", schedule.task, cron=schedule.cron, enabled=schedule.enabled, write=write)
        return schedule
