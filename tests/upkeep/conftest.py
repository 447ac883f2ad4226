import pytest


@pytest.fixture(autouse=True)
def no_hub(monkeypatch):
    """These tests embed with the test embedder alone."""

    def refuse(name):
        raise AssertionError(f"{name} was about to be downloaded")

    monkeypatch.setattr("memtend.text.embedders.files._from_hub", refuse)
