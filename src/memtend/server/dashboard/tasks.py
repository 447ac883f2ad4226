"""The Tasks page, and the page of one run."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from memtend.server.dashboard.page_request import CurrentPage, FormField, Notice
from memtend.tasks.cron import local_zone

router = APIRouter(prefix="/tasks")

Checkbox = Annotated[bool, Form()]

_RUNS = 12
_DECISIONS = 100
_AS_BEFORE = "same"  # in place of a source, where a schedule has several


@router.get("")
def tasks(request: CurrentPage, task: str = "", offset: int = 0) -> Response:
    service = request.caller.tasks
    return request.page(
        "tasks.html",
        catalog=service.catalog(),
        schedules={schedule.task: schedule for schedule in service.schedules()},
        runs=service.runs(task=task or None, limit=_RUNS, offset=offset),
        only=task,
        server_zone=local_zone(),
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
def run(request: CurrentPage, id: str, after: int = 0) -> Response:
    service = request.caller.tasks
    found = service.get(id)
    decisions = service.decisions(id, after=after, limit=_DECISIONS + 1)
    return request.page(
        "run.html",
        run=found,
        blocker=found.waiting_for and service.get(found.waiting_for),
        after=after,
        decisions=decisions[:_DECISIONS],
        more=len(decisions) > _DECISIONS,
    )


@router.post("/runs/{id}/cancel")
def cancel(request: CurrentPage, id: str) -> Response:
    request.caller.tasks.cancel(id)
    return request.back(Notice("The run stops. What it has changed stays until you undo it."))


@router.post("/schedule")
def schedule(
    request: CurrentPage,
    task: FormField,
    step: Annotated[Literal["enable", "edit", "disable"], Form()],
    cron: FormField = "",
    timezone: FormField = "",
    source: FormField = "",
    write: Checkbox = False,
) -> Response:
    service = request.caller.tasks
    if step == "disable":
        service.disable(task)
        return request.back(Notice("The schedule is off."))
    sources = None if source == _AS_BEFORE else [source] if source else []
    if step == "enable":
        saved = service.enable(task, sources, cron=cron, timezone=timezone, write=write)
    else:
        saved = service.edit(task, cron=cron, timezone=timezone, sources=sources)
    return request.back(Notice(f"The schedule is saved, in {saved.timezone} time."))
