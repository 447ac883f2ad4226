"""The server's default address, and links to its pages."""

from urllib.parse import urlsplit

from memtend.model.errors import UsageError

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8765
DEFAULT_URL = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"


def answer_page(url: str, answer: str) -> str:
    return f"{url}/answers/{answer}"


def origin_of(url: str) -> str:
    """The address at which people reach a server, as a user gave it."""
    try:
        parts = urlsplit(url.strip())
        bare = not (parts.path.strip("/") or parts.query or parts.fragment or parts.username)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and bare:
            return f"{parts.scheme}://{parts.netloc.lower()}"
    except ValueError:
        pass
    raise UsageError("--url takes a scheme, a host and perhaps a port, as in https://memtend.example.com.")
