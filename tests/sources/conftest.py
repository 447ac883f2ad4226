import pytest

from tests.sources.builders import BUILDERS
from tests.sources.databases.tools import chroma_url, endpoint, named

__all__ = ["chroma_url", "endpoint", "named"]


@pytest.fixture
def build(tmp_path, request):
    """Call it with a builder's name and the texts. The store's files lie in `tmp_path`."""
    return lambda kind, texts: BUILDERS[kind](tmp_path, list(texts), request.getfixturevalue)
