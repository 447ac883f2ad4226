"""The style sheet, scripts and icon."""

from functools import cache
from hashlib import sha256
from pathlib import Path

from fastapi import APIRouter, Response

from memtend.model.errors import NotFoundError

router = APIRouter()

_FOLDER = Path(__file__).parent / "static"
_FILES = {
    "dashboard.css": ("dashboard.css", "text/css"),
    "dashboard.js": ("dashboard.js", "text/javascript"),
    "htmx.js": ("vendor/htmx-2.0.11.min.js", "text/javascript"),
    "icon.svg": ("icon.svg", "image/svg+xml"),
}


@router.get("/static/{name}")
def asset(name: str) -> Response:
    if name not in _FILES:
        raise NotFoundError("There is no such file.")
    path, media_type = _FILES[name]
    lasting = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response((_FOLDER / path).read_bytes(), headers=lasting, media_type=media_type)


@cache
def address_of(name: str) -> str:
    """It changes with the file, so browsers may keep each for good."""
    return f"/static/{name}?v={sha256((_FOLDER / _FILES[name][0]).read_bytes()).hexdigest()[:10]}"
