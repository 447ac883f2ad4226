"""Telling a Chroma server from a Qdrant server, and connecting to it."""

import os
from base64 import b64encode
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import httpx

from memtend.model.errors import MissingExtraError, SourceError, UsageError
from memtend.model.locations import bare_url
from memtend.sources.databases.chroma_api import ChromaServer
from memtend.sources.databases.collection import Host

_WAIT_SECONDS = 30


def connect(location: str) -> tuple[str, Host]:
    """The kind of server at an HTTP address, and the server. A key goes only to the kind that it is for."""
    try:
        parts = urlsplit(location)
        port = parts.port
    except ValueError:
        raise UsageError("The URL should read http://HOST:PORT.") from None
    url = bare_url(location).rstrip("/")
    password = unquote(parts.password or "")
    login = b64encode(f"{unquote(parts.username or '')}:{password}".encode()).decode()
    headers = {"Authorization": f"Basic {login}"} if password else {}
    if "heartbeat" in _answer(url, "/api/v2/heartbeat", headers):
        if key := os.environ.get("CHROMA_API_KEY"):
            headers["X-Chroma-Token"] = key
        place = {name: value for name, value in parse_qsl(parts.query) if name in ("tenant", "database")}
        return "chroma", ChromaServer(f"{url}?{urlencode(place)}" if place else url, url, headers, place)
    if "qdrant" in _answer(url, "/", headers):
        try:
            from qdrant_client import QdrantClient

            from memtend.sources.databases.qdrant_server import QdrantServer
        except ImportError:
            raise MissingExtraError("qdrant") from None
        key = password or os.environ.get("QDRANT_API_KEY")
        client = QdrantClient(
            url=url, port=port, api_key=key, timeout=_WAIT_SECONDS, check_compatibility=False
        )
        return "qdrant", QdrantServer(url, client)
    raise SourceError(f"{url} answers, but not as a Chroma or Qdrant server.")


def _answer(url: str, path: str, headers: dict[str, str]) -> str:
    try:
        response = httpx.get(url + path, headers=headers, timeout=_WAIT_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SourceError(f"Cannot reach {url}: {error}.") from None
    return response.text if response.is_success and "json" in response.headers.get("content-type", "") else ""
