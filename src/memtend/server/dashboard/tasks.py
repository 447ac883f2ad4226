"""The Tasks page, and the page of one run."""

from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from memtend.server.dashboard.page_request import CurrentPage, FormField, Notice, undo_notice

router = APIRouter(prefix="/tasks")

Checkbox = Annotated[bool, Form()]

_RUNS = 12
_DECISIONS = 100
_CHANGED_LINES = 500


@router.get("")
def tasks(request: CurrentPage, task: str = "", offset: int = 0) -> Response:
    service = request.caller.tasks
    return request.page(
        "tasks.html",
        catalog=service.catalog(),
        schedules={schedule.task: schedule for schedule in service.schedules()},
        runs=service.runs(task=task or None, limit=_RUNS, offset=offset),
        only=task,
        provider=service.provider(),
    )


@router.post("/runs")
def start(
    request: CurrentPage,
    task: FormField,
    source: FormField = "",
    dry_run: Checkbox = False,
    write: Checkbox = False,
) -> Response:
    run = request.caller.tasks.start(task, [source] if source else [], write=write, dry_run=dry_run)
    return request.redirect(f"/tasks/runs/{run.id}")


@router.get("/runs/{id}")
def run(request: CurrentPage, id: str, after: int = 0, changes: bool = False) -> Response:
    service = request.caller.tasks
    found = service.get(id)
    decisions = service.decisions(id, after=after, limit=_DECISIONS + 1)
    lines = list(islice(service.changes(id), _CHANGED_LINES + 1)) if changes else None
    return request.page(
        "run.html",
        run=found,
        after=after,
        decisions=decisions[:_DECISIONS],
        more=len(decisions) > _DECISIONS,
        lines=lines,
        most_lines=_CHANGED_LINES,
    )


@router.post("/runs/{id}/cancel")
def cancel(request: CurrentPage, id: str) -> Response:
    request.caller.tasks.cancel(id)
    return request.back(Notice("The run stops. What it has changed stays until you undo it."))


@router.post("/runs/{id}/undo")
def undo(request: CurrentPage, id: str) -> Response:
    return request.back(undo_notice(request.caller.tasks.undo(id)))


@router.post("/schedule")
def schedule(
    request: CurrentPage,
    task: FormField,
    step: Annotated[Literal["enable", "edit", "disable"], Form()],
    cron: FormField = "",
    timezone: FormField = "",
    write: Checkbox = False,
) -> Response:
    service = request.caller.tasks
    if step == "enable":
        service.enable(task, cron=cron, timezone=timezone, write=write)
    elif step == "edit":
        service.edit(task, cron=cron, timezone=timezone)
    else:
        service.disable(task)
    return request.back(Notice("The schedule is off." if step == "disable" else "The schedule is saved."))
