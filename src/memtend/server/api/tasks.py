"""Tasks, their runs and their schedules."""

from typing import Annotated

from msgspec import Meta, Struct
from pydantic import Field

from memtend.engine.diff import DiffLine
from memtend.model.records import Page
from memtend.model.run import Outcome
from memtend.model.settings import LlmSettings
from memtend.model.tasks import Decision, Schedule, Task, TaskRun
from memtend.server.api.routing import Input, Limit, Paging, QueryInput, Routes
from memtend.server.services import CallerServices

routes = Routes("Tasks", "admin")


class TaskList(Struct, frozen=True):
    tasks: list[Task]
    problems: Annotated[list[str], Meta(description="Why some task files cannot be used.")]


class RunScope(Input):
    sources: Annotated[list[str], Field(description="Keys from /api/sources. The default is all.")] = []
    namespace: str | None = None
    write: Annotated[bool, Field(description="Let a task's language model change memories.")] = False


class NewRun(RunScope):
    task: str
    dry_run: bool = False


class RunQuery(Paging):
    task: str | None = None


class DecisionQuery(QueryInput):
    after: Annotated[int, Field(description="The id of the last decision that you have.")] = 0
    limit: Limit = 200


class ScheduleEdit(Input):
    cron: Annotated[str, Field(examples=["0 3 * * SUN"])] | None = None
    timezone: Annotated[str, Field(examples=["Europe/Berlin"])] | None = None


class EnableInput(RunScope):
    cron: str | None = None
    timezone: str | None = None


@routes("GET", "/tasks")
def list_tasks(caller: CallerServices) -> TaskList:
    """List the built-in tasks, and those of the project that the server was started in."""
    catalog = caller.tasks.catalog()
    return TaskList(list(catalog.tasks.values()), catalog.problems)


@routes("GET", "/provider")
def provider(caller: CallerServices) -> LlmSettings:
    """Get the language model's settings. They are changed where the server starts."""
    return caller.tasks.provider()


@routes("POST", "/runs", status=202)
def start_run(caller: CallerServices, body: NewRun) -> TaskRun:
    """Start a task. `scan` refreshes the findings, and `hygiene` also brings the indexes in step."""
    caller.status.require_place(body.namespace)
    return caller.tasks.start(**body.given())


@routes("GET", "/runs")
def list_runs(caller: CallerServices, query: RunQuery) -> Page[TaskRun]:
    """List the runs, the newest first."""
    return caller.tasks.runs(**query.given())


@routes("GET", "/runs/{id}")
def get_run(caller: CallerServices, id: str) -> TaskRun:
    """Follow a run, until it has a `finished_at`."""
    return caller.tasks.get(id)


@routes("GET", "/runs/{id}/decisions")
def decisions(caller: CallerServices, id: str, query: DecisionQuery) -> list[Decision]:
    """List a run's decisions so far, in order."""
    return caller.tasks.decisions(id, **query.given())


@routes("GET", "/runs/{id}/changes")
def changes(caller: CallerServices, id: str, query: Paging) -> Page[DiffLine]:
    """List what a run took out and put in, each line as sign, location and text."""
    return query.cut(list(caller.tasks.changes(id)))


@routes("POST", "/runs/{id}/cancel")
def cancel_run(caller: CallerServices, id: str) -> TaskRun:
    """Ask a run to stop. What it has changed stays, until it is undone."""
    return caller.tasks.cancel(id)


@routes("POST", "/runs/{id}/undo")
def undo_run(caller: CallerServices, id: str) -> Outcome:
    """Take back what a run changed."""
    return caller.tasks.undo(id)


@routes("GET", "/schedules")
def schedules(caller: CallerServices) -> list[Schedule]:
    """List the schedules, each with its next run."""
    return caller.tasks.schedules()


@routes("PATCH", "/schedules/{task}")
def edit_schedule(caller: CallerServices, task: str, body: ScheduleEdit) -> Schedule:
    """Change when a schedule ticks."""
    return caller.tasks.edit(task, **body.given())


@routes("POST", "/schedules/{task}/enable")
def enable_schedule(caller: CallerServices, task: str, body: EnableInput) -> Schedule:
    """Run a task on its schedule, as the task is now."""
    return caller.tasks.enable(task, **body.given())


@routes("POST", "/schedules/{task}/disable")
def disable_schedule(caller: CallerServices, task: str) -> Schedule:
    """Stop running a task on its schedule."""
    return caller.tasks.disable(task)
