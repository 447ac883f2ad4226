"""The sources in a Chroma or Qdrant folder or server."""

import os
from base64 import b64encode
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from msgspec.structs import replace

from memtend.model.errors import MissingExtraError, SourceError, UsageError
from memtend.model.locations import bare_url
from memtend.model.source import Address, SourceOptions
from memtend.sources.databases.chroma_api import DOCUMENT, ChromaServer
from memtend.sources.databases.chroma_folder import ChromaFolder
from memtend.sources.databases.collection import Host, chosen_names
from memtend.sources.databases.mem0 import ENTITIES, SAMPLE_SIZE, TELEMETRY, is_mem0, open_mem0
from memtend.sources.databases.qdrant_folder import QdrantFolder
from memtend.sources.databases.source import CollectionSource
from memtend.sources.databases.table import SqlHost
from memtend.sources.signatures import SourceLocation

_WAIT_SECONDS = 30


def open_sources(location: SourceLocation) -> list[CollectionSource]:
    if not location.scheme:
        folder, beside = location.path, location.path.parent
        histories = [folder / "history.db", beside / "history.db", *location.histories]
        histories += beside.glob("*mem0*/history.db")
        return collections_in(location.format, host_on_disk(location), location.options, histories)
    kind, host = _connect(location.text)
    with ExitStack() as on_failure:
        on_failure.callback(host.close)
        if not (sources := collections_in(kind, host, location.options)):
            raise SourceError(f"{host.location} holds no collection.")
        on_failure.pop_all()
    return sources


def host_on_disk(location: SourceLocation) -> Host:
    if location.format == "qdrant":
        return QdrantFolder(location.path)
    return ChromaFolder(location.path) if location.format == "chroma" else SqlHost(location.path)


def collections_in(
    kind: str, host: Host, options: SourceOptions, histories: Sequence[Path] = ()
) -> list[CollectionSource]:
    names = host.collections()
    sources: list[CollectionSource] = []
    for name in chosen_names(names, options.table, "collection"):
        collection = host.open(name)
        payloads = [record.fields for record in collection.sample(SAMPLE_SIZE)]
        has_mem0_records, has_entities = any(map(is_mem0, payloads)), name + ENTITIES in names
        is_auxiliary = name == TELEMETRY or (name.endswith(ENTITIES) and name.removesuffix(ENTITIES) in names)
        if is_auxiliary and options.table is None and not has_mem0_records:
            continue
        if has_mem0_records or (not payloads and (has_entities or name == "mem0")):
            entities = host.open(name + ENTITIES) if has_entities else None
            sources.append(open_mem0(collection, entities, options, histories))
            continue
        mapping = dict(options.map)
        # A Chroma record's document is its text, whatever its metadata is called.
        if any(DOCUMENT in payload for payload in payloads) and mapping.get("text", "document") == "document":
            mapping["text"] = DOCUMENT
        address = Address(kind, host.location, replace(options, table=name))
        sources.append(CollectionSource(address, collection, mapping=mapping))
    return sources


def _connect(location: str) -> tuple[str, Host]:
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
    if "heartbeat" in _get_json_text(url, "/api/v2/heartbeat", headers):
        if key := os.environ.get("CHROMA_API_KEY"):
            headers["X-Chroma-Token"] = key
        place = {name: value for name, value in parse_qsl(parts.query) if name in ("tenant", "database")}
        return "chroma", ChromaServer(f"{url}?{urlencode(place)}" if place else url, url, headers, place)
    if "qdrant" in _get_json_text(url, "/", headers):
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


def _get_json_text(url: str, path: str, headers: dict[str, str]) -> str:
    import httpx

    try:
        response = httpx.get(url + path, headers=headers, timeout=_WAIT_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SourceError(f"Cannot reach {url}: {error}.") from None
    return response.text if response.is_success and "json" in response.headers.get("content-type", "") else ""
