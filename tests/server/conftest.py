from contextlib import ExitStack

import pytest

from tests.server.serving import served


@pytest.fixture
def serve(tmp_path):
    """Start a server with some attached sources. Its store is a new SQLite file, unless `db` is given."""
    with ExitStack() as running:
        yield lambda *sources, db=tmp_path / "store.db", **options: running.enter_context(
            served(db, *sources, **options)
        )


@pytest.fixture
def server(serve):
    return serve()
