"""The dashboard's pages."""

from fastapi import FastAPI

from memtend.server.dashboard import (
    answers,
    assets,
    audit,
    database,
    history,
    memories,
    overview,
    public_pages,
    review,
    tasks,
)


def mount(app: FastAPI) -> None:
    for part in (assets, public_pages, overview, review, history, memories, answers, database, tasks, audit):
        app.include_router(part.router, include_in_schema=False)
    app.state.error_page = public_pages.error_page
