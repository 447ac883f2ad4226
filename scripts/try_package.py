"""Install memtend as a user would, outside the checkout, and try it. It needs uv.

    python scripts/try_package.py                      # each origin, resolution and Python below
    python scripts/try_package.py wheel:lowest:3.11    # only these

The base install runs `demo`, `check`, `fix` and `undo`, and must answer each missing extra with its install
command. Then `[all]` serves, and passes a few tests that between them use every dependency. Those need the
tools that `make test` installs.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
TRIALS = (
    "wheel:lowest:3.11",
    "wheel:lowest:3.13",
    "wheel:newest:3.11",
    "wheel:newest:3.13",
    "git:newest:3.11",
)
RESOLUTIONS = {"lowest": "lowest-direct", "newest": "highest"}
TESTS = (
    "tests/server/test_mcp.py::test_a_whole_exchange_over_http",
    "tests/server/test_api.py::test_a_memorys_whole_life",
    "tests/formats/test_released_formats.py::test_the_migrations_lead_to_the_present_schema",
    "tests/store/test_embedders.py::test_the_default_model_knows_meaning_and_loads_from_a_folder",
    "tests/store/test_recall.py::test_a_filtered_recall_fills_its_limit",
    "tests/tasks/test_agent.py::test_each_providers_protocol",
    "tests/tasks/test_workers.py::test_ticks_follow_the_time_zone_through_clock_changes",
    "tests/tasks/test_workers.py::test_a_worker_does_background_runs_and_embedding_jobs",
    "tests/text/test_secrets.py::test_the_scanner_runs_offline_once_and_leaves_no_secret_behind",
    "tests/sources/databases/test_collections.py::test_chroma_sees_the_fix_and_then_the_original",
    "tests/sources/databases/test_collections.py::test_a_served_qdrant_collection_is_copied_with_its_settings",
)


class TrialError(Exception):
    pass


def run(*command: object, code: int = 0, says: str = "", **options: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, **options)
    if done.returncode != code or says not in done.stdout + done.stderr:
        said = (done.stdout + done.stderr)[-6000:]
        raise TrialError(f"{' '.join(map(str, command))} ended with {done.returncode}:\n{said}")
    return done.stdout


class Trial:
    def __init__(self, folder: Path, package: str, resolution: str, python: str) -> None:
        self.folder, self.package, self.resolution = folder, package, resolution
        self.bin = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
        run("uv", "venv", "--python", python, folder / "env", cwd=folder)
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("MEMTEND_")}
        self.environment |= {"HOME": str(folder), "MEMTEND_HOME": str(folder / "home")}

    def install(self, *requirements: str) -> None:
        run("uv", "pip", "install", "--python", self.bin / "python", *requirements, cwd=self.folder)

    def install_memtend(self, extras: str = "") -> None:
        # To uv, a package's dependencies are direct only if they are named beside it.
        named = ["--requirement", str(ROOT / "pyproject.toml"), *(["--all-extras"] if extras else [])]
        lowest = [*named, "--only-binary", ":all:"] if self.resolution == "lowest" else []
        resolution = ["--upgrade", "--resolution", RESOLUTIONS[self.resolution]]
        self.install(f"memtend{extras} @ {self.package}", *resolution, *lowest)

    def memtend(self, *arguments: object, code: int = 0, says: str = "", **variables: str) -> str:
        environment = self.environment | variables
        return run(self.bin / "memtend", *arguments, code=code, says=says, cwd=self.folder, env=environment)

    def try_base(self) -> None:
        self.memtend("--help", says="check")
        self.memtend("demo", says="duplicate")
        notes = self.folder / "notes.md"
        before = "- The tests need Redis.\n- The tests need Redis.\n- Deploys go out on Tuesdays.\n"
        notes.write_text(before)
        findings = json.loads(self.memtend("check", notes, "--format", "json"))["findings"]
        self.memtend("fix", notes, "--yes")
        fixed = notes.read_text()
        self.memtend("undo", "--yes")
        if (len(findings), fixed.count("Redis"), notes.read_text()) != (1, 1, before):
            raise TrialError(f"check found {findings}, and fix left {fixed!r}")

    def try_missing_extras(self) -> None:
        for command in (["serve"], ["mcp"], ["demo", "--serve"]):
            self.memtend(*command, code=2, says="[server]")
        for command in (["check"], ["db", "health"], ["recall", "x", "--db"]):
            self.memtend(*command, "postgresql://memtend.invalid/memory", code=2, says="[postgres]")
        llm = {
            "MEMTEND_LLM_PROVIDER": "openai",
            "MEMTEND_LLM_MODEL": "any",
            "MEMTEND_LLM_URL": "http://memtend.invalid/v1",
        }
        (self.folder / "tidy.yaml").write_text("name: tidy\ndefault_task: Tidy up.\n")
        self.memtend("run", "tidy.yaml", "notes.md", code=2, says="[llm]", **llm)

    def try_serving(self) -> None:
        command = [self.bin / "memtend", "serve", "notes.md", "--port", "0"]
        with subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as server:
            try:
                said = []
                for line in server.stdout:
                    said.append(line.decode().strip())
                    if said[-1].startswith("http"):
                        break
                else:
                    raise TrialError("\n".join(said))
                browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
                with browser.open(said[-1], timeout=120) as page:
                    if b"<html" not in page.read() or "sign-in" in page.url:
                        raise TrialError("The link does not lead to the dashboard.")
            finally:
                server.terminate()

    def try_tests(self) -> None:
        self.install("pytest", "hypothesis", "pysqlite3")
        run(self.bin / "python", "-m", "pytest", "--tb=short", *TESTS, cwd=self.folder.parent)


def main(trials: list[str]) -> int:
    failed = 0
    with tempfile.TemporaryDirectory(prefix="memtend-package-") as scratch:
        run("uv", "build", "--wheel", "--out-dir", scratch, ROOT)
        # The tests as they were when the wheel was built, with no source beside them.
        shutil.copytree(ROOT / "tests", Path(scratch, "tests"))
        shutil.copy(ROOT / "pyproject.toml", scratch)
        Path(scratch, ".tools").symlink_to(ROOT / ".tools")
        packages = {"wheel": next(Path(scratch).glob("*.whl")).as_uri(), "git": f"git+{ROOT.as_uri()}"}
        for name in trials:
            origin, resolution, python = name.split(":")
            started, errors = time.monotonic(), []
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                trial = Trial(Path(folder), packages[origin], resolution, python)
                for extras, steps in (
                    ("", [trial.try_base, trial.try_missing_extras]),
                    ("[all]", [trial.try_serving, trial.try_tests]),
                ):
                    trial.install_memtend(extras)
                    for step in steps:
                        try:
                            step()
                        except (TrialError, OSError) as error:
                            errors.append(f"{step.__name__}: {error}")
            verdict = "FAILED" if errors else "ok"
            print(f"{name}: {verdict} ({time.monotonic() - started:.0f} s)", *errors, sep="\n", flush=True)
            failed += bool(errors)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(TRIALS)))
