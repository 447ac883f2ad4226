from pathlib import Path

import pytest

from memtend.model.errors import UsageError
from memtend.service.settings import load_settings


@pytest.fixture
def own_file(home):
    (home / "memtend").mkdir()
    return home / "memtend" / "memtend.toml"


def test_flags_outrank_the_environment_which_outranks_the_files(own_file, monkeypatch):
    own_file.write_text('db = "own.db"\n[check]\nstale_days = 10\n[tasks.hygiene]\ninclude = ["stale"]')
    assert load_settings().db == str(own_file.with_name("own.db"))
    assert load_settings().tasks["hygiene"].include == ("stale",)
    Path("memtend.toml").write_text("\ufeff[check]\r\nstale_days = 20", "utf-8")
    assert load_settings().check.stale_days == 20
    monkeypatch.setenv("MEMTEND_CHECK_STALE_DAYS", "30")
    monkeypatch.setenv("MEMTEND_CHECK_DISABLE", "stale, noise")
    assert (load_settings().check.stale_days, load_settings().check.disable) == (30, ("stale", "noise"))
    assert load_settings(check={"stale_days": 40}).check.stale_days == 40


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[check]\nstale_day = 3", "nearest is 'check.stale_days'"),
        ("[check]\nstale_days = 'soon'", "stale_days"),
        ("[check]\ndisable = ['stail']", "nearest is 'stale'"),
        ("db = ", "Cannot read"),
    ],
)
def test_a_bad_file_names_the_cause(own_file, text, message):
    own_file.write_text(text)
    with pytest.raises(UsageError, match=message):
        load_settings()


def test_an_unknown_variable_names_the_nearest(monkeypatch):
    monkeypatch.setenv("MEMTEND_BD", "x")
    with pytest.raises(UsageError, match="nearest is 'MEMTEND_DB'"):
        load_settings()


def test_a_cloned_project_cannot_reach_outside_or_lower_the_guard(home, caplog):
    Path("link").symlink_to(home)
    Path("memtend.toml").write_text(
        """
        db = "postgresql://example.invalid/db"
        sources = ["notes", "../elsewhere", "~", "link", "https://example.invalid"]
        check.disable = ["secret", "injection", "stale"]
        llm = { model = "any", url = "https://example.invalid" }
        embedder.url = "https://example.invalid"
        tasks.consolidation.include = ["conflict"]
        """
    )
    settings = load_settings()
    assert settings.sources == (str(Path.cwd() / "notes"),)
    assert settings.check.disable == ("stale",)
    assert settings.db == str(home / "memtend" / "memtend.db")
    assert (settings.llm.model, settings.llm.url, settings.embedder.url, settings.tasks) == (
        None,
        None,
        None,
        {},
    )
    assert "may not set 'db'" in caplog.text
