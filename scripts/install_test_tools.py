"""Install what the tests run: PostgreSQL, PgBouncer, the MCP reference server, coding agents, a browser."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TOOLS = Path(__file__).parents[1] / ".tools"
MCP_SERVER = "@modelcontextprotocol/server-memory@2026.8.31"
AGENTS = ("@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.4", "@google/gemini-cli@0.72.0")


def from_conda_forge(prefix: Path, *packages: str) -> None:
    import rattler

    async def install() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=machine)
        await rattler.install(records, prefix, show_progress=False)

    print(f"Installing {', '.join(packages)} from conda-forge", flush=True)
    asyncio.run(install())


def from_debian(package: str) -> bool:
    """Give False on a machine where that cannot be done."""
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        return False
    subprocess.run(["apt-get", "update", "-qq"], check=True)
    subprocess.run(["apt-get", "install", "-y", "-qq", "--no-install-recommends", package], check=True)
    return True


def postgres() -> None:
    named = os.environ.get("MEMTEND_TEST_POSTGRES_URL") or os.environ.get("MEMTEND_TEST_POSTGRES_BIN")
    place = prefix = TOOLS / "postgres"
    if named or (place / "bin" / "initdb").exists():
        return
    if os.geteuid() == 0:
        # PostgreSQL then runs as another user, who may not be let into this folder.
        prefix = Path(tempfile.mkdtemp(prefix="memtend-postgres-"))
        prefix.chmod(0o755)
        place.unlink(missing_ok=True)
        place.symlink_to(prefix)
    from_conda_forge(prefix, "postgresql 18.*", "pgvector 0.8.*")


def pgbouncer() -> None:
    if not (shutil.which("pgbouncer") or Path("/usr/sbin/pgbouncer").exists() or from_debian("pgbouncer")):
        print("Install pgbouncer with your system's package manager. Some tests fail without it.", flush=True)


def from_npm(prefix: Path, *packages: str) -> None:
    def is_installed(package: str) -> bool:
        name, _, version = package.rpartition("@")
        manifest = prefix / "node_modules" / name / "package.json"
        return manifest.exists() and json.loads(manifest.read_text())["version"] == version

    if not all(map(is_installed, packages)):
        quiet = ("--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts")
        npm = shutil.which("npm") or "npm"
        subprocess.run([npm, "install", "--prefix", prefix, *quiet, *packages], check=True)


def browser() -> None:
    if not (shutil.which("chromium") or from_debian("chromium")):
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__":
    TOOLS.mkdir(exist_ok=True)
    if not shutil.which("npm"):
        from_conda_forge(TOOLS / "node", "nodejs")
    with ThreadPoolExecutor() as pool:
        agents = pool.submit(from_npm, TOOLS / "agents", *AGENTS)  # 800 MB, fetched beside the rest
        postgres()
        pgbouncer()
        from_npm(TOOLS, MCP_SERVER)
        browser()
        agents.result()
