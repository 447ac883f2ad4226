"""A small project whose agent memory has rotted in the usual ways."""

import os
import secrets
import shutil
import string
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

_INSTRUCTIONS = """\
# Shipyard

- Run `make lint` before every commit.
- Keep answers short, and show the command rather than describing it.
"""

_INDEX = """\
# Memory

- [Deploying](deploying.md) — how a release reaches production
- [Local set-up](local-setup.md) — services, ports and seed data
- [Billing migration](billing-migration.md) — invoice backfill is still pending
- [On-call notes](on-call.md) — who to page and when
"""

_TOPICS = {
    "deploying": (
        "How a release reaches production",
        """\
- Deploys go out from the release branch every Tuesday.
- The production database runs Postgres 16.
- The staging database runs Postgres 16.
- Roll back with `make rollback`, never by reverting the migration.
- Every Tuesday, deploys go out from the release branch.
- The registry token is {token}.
""",
    ),
    "local-setup": (
        "Services, ports and seed data",
        """\
- {earlier}: The API listens on port 8080.
- Seed the database with `scripts/seed_db.sh`.
- Seed the database with `scripts/seed_db.sh`.
- The integration tests need Redis, which `make services` starts.
- Run `make lint` before every commit.
- {later}: The API listens on port 8081.
- The integration tests need Redis.
""",
    ),
    "billing-migration": (
        "Invoice backfill is still pending",
        """\
- Invoices are stored in cents, as integers.
- The invoice backfill is done and merged in PR #212.
- {earlier}: The old billing API is switched off tomorrow.
""",
    ),
    "preferences": (
        "How the user likes to work",
        "- The user prefers small pull requests that do one thing.\n",
    ),
}


def write_demo() -> Path:
    """Write the project to a new scratch folder, and give its memory folder."""
    project = Path(tempfile.mkdtemp(prefix="memtend-demo-"))
    folder = project / ".claude" / "agent-memory" / "dev"
    folder.mkdir(parents=True)
    earlier, later = (datetime.now(UTC) - timedelta(days=days) for days in (40, 6))
    (project / "CLAUDE.md").write_text(_INSTRUCTIONS, "utf-8")
    (folder / "MEMORY.md").write_text(_INDEX, "utf-8")
    for name, (description, body) in _TOPICS.items():
        notes = body.format(token=made_up_token(), earlier=earlier.date(), later=later.date())
        header = f"---\nname: {name}\ndescription: {description}\ntype: project\n---\n\n"
        (folder / f"{name}.md").write_text(header + notes, "utf-8")
    if shutil.which("git"):
        _write_history(project, earlier, later)
    return folder


def made_up_token() -> str:
    """In the shape of a real one."""
    return "ghp_" + "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(36))


def _write_history(project: Path, earlier: datetime, later: datetime) -> None:
    """Commit a script, then move it, so that a note names a path that is gone."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def git(*arguments: str, when: datetime = later) -> None:
        identity = ("-c", "user.name=memtend demo", "-c", "user.email=demo@example.invalid")
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), when.isoformat(timespec="seconds"))
        command = ["git", *identity, *arguments]
        subprocess.run(command, cwd=project, env=environment | dates, check=True, capture_output=True)

    (project / "scripts").mkdir()
    (project / "scripts" / "seed_db.sh").write_text("#!/bin/sh\npsql shipyard < fixtures/seed.sql\n", "utf-8")
    git("init")
    git("add", "CLAUDE.md", "scripts")
    git("commit", "-m", "Add the seed script", when=earlier)
    git("mv", "scripts", "tools")
    git("commit", "-m", "Move the scripts to tools")
