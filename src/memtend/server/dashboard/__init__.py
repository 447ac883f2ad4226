"""The dashboard's pages."""

from fastapi import FastAPI


def mount(app: FastAPI) -> None:
    """Add the pages, and set `app.state.error_page`."""
