"""The Tasks page, and the page of one run."""

from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from memtend.server.dashboard.page_request import Field, Notice, Visitor, undone

router = APIRouter(prefix="/tasks")

Switch = Annotated[bool, Form()]

_RUNS = 12
_DECISIONS = 100
_CHANGED_LINES = 500


@router.get("")
def tasks(visit: Visitor, task: str = "", offset: int = 0) -> Response:
    service = visit.caller.tasks
    return visit.page(
        "tasks.html",
        catalog=service.catalog(),
        schedules={schedule.task: schedule for schedule in service.schedules()},
        runs=service.runs(task=task or None, limit=_RUNS, offset=offset),
        only=task,
        provider=service.provider(),
    )


@router.post("/runs")
def start(
    visit: Visitor, task: Field, source: Field = "", dry_run: Switch = False, write: Switch = False
) -> Response:
    run = visit.caller.tasks.start(task, [source] if source else [], write=write, dry_run=dry_run)
    return visit.go(f"/tasks/runs/{run.id}")


@router.get("/runs/{id}")
def run(visit: Visitor, id: str, after: int = 0, changes: bool = False) -> Response:
    service = visit.caller.tasks
    found = service.get(id)
    decisions = service.decisions(id, after=after, limit=_DECISIONS + 1)
    lines = list(islice(service.changes(id), _CHANGED_LINES + 1)) if changes else None
    return visit.page(
        "run.html",
        run=found,
        after=after,
        decisions=decisions[:_DECISIONS],
        more=len(decisions) > _DECISIONS,
        lines=lines,
        most_lines=_CHANGED_LINES,
    )


@router.post("/runs/{id}/cancel")
def cancel(visit: Visitor, id: str) -> Response:
    visit.caller.tasks.cancel(id)
    return visit.back(Notice("The run stops. What it has changed stays until you undo it."))


@router.post("/runs/{id}/undo")
def undo(visit: Visitor, id: str) -> Response:
    return visit.back(undone(visit.caller.tasks.undo(id)))


@router.post("/schedule")
def schedule(
    visit: Visitor,
    task: Field,
    step: Annotated[Literal["enable", "edit", "disable"], Form()],
    cron: Field = "",
    timezone: Field = "",
    write: Switch = False,
) -> Response:
    service = visit.caller.tasks
    if step == "enable":
        service.enable(task, cron=cron, timezone=timezone.strip() or None, write=write)
    elif step == "edit":
        service.edit(task, cron=cron, timezone=timezone.strip() or None)
    else:
        service.disable(task)
    return visit.back(Notice("The schedule is off." if step == "disable" else "The schedule is saved."))
