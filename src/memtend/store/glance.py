"""The one query of every check, made without SQLAlchemy, whose import takes longer than a small check."""

import sqlite3
from contextlib import closing
from pathlib import Path


def quiet(journal: Path, source: str) -> set[str] | None:
    """`Journal.quiet`, or None if only opening the journal in full can tell, or can name the fault."""
    if not journal.exists():
        return set()
    try:
        with closing(sqlite3.connect(f"{journal.resolve().as_uri()}?mode=rw", uri=True)) as database:
            return {
                row[0] for row in database.execute("SELECT finding FROM quiet WHERE source = ?", [source])
            }
    except sqlite3.Error:
        return None
