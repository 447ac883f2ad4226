"""The one query of every check, made without SQLAlchemy, whose import takes longer than a small check."""

import sqlite3
from contextlib import closing
from pathlib import Path

# Starts the key of an undone finding, so that dismissing it, and taking that back, leaves it undone.
UNDONE = "undone:"


def key_of(finding: str) -> str:
    """An undone one ends with its source, since two sources may hold the same text."""
    return finding.removeprefix(UNDONE).partition(" ")[0]


def quiet(journal: Path, source: str, reason: str) -> set[str] | None:
    """`Journal.quiet`, or None if only opening the journal in full can tell, or can name the fault."""
    if not journal.exists():
        return set()
    try:
        with closing(sqlite3.connect(f"{journal.resolve().as_uri()}?mode=rw", uri=True)) as database:
            query = "SELECT finding FROM quiet WHERE source = ? AND reason = ?"
            return {key_of(row[0]) for row in database.execute(query, [source, reason])}
    except sqlite3.Error:
        return None
