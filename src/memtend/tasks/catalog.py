"""The built-in tasks, and finding a project's own."""

from pathlib import Path

from memtend.checks.registry import checks
from memtend.model.errors import NotFoundError, UsageError
from memtend.model.suggestions import unknown
from memtend.model.tasks import Task
from memtend.tasks.files import ForeignTaskError, load_task

CONSOLIDATION = Task(
    name="consolidation",
    display_name="Consolidation",
    description="Supersede copies, follow moved files, find themes.",
    checks=tuple(check.name for check in checks() if check.default and check.task == "consolidation"),
    cron="0 3 * * SUN",
)
HYGIENE = Task(
    name="hygiene",
    display_name="Hygiene",
    description="Count, archive what was retired long ago, repair the indexes, and look for secrets.",
    checks=tuple(check.name for check in checks() if check.default and check.task == "hygiene"),
    cron="0 4 * * WED",
)
SCAN = Task(
    name="scan",
    display_name="Scan",
    description="Run every check and refresh the findings that wait for review. It changes no memory.",
    checks=tuple(check.name for check in checks() if check.default),
    cron="0 2 * * *",
)
VERIFY = Task(
    name="verify",
    display_name="Verify",
    description="Have the language model read the memories that are due, and queue what it refutes.",
    checks=("refuted",),
    cron="0 5 * * SAT",
)
BUILT_IN = {task.name: task for task in (CONSOLIDATION, HYGIENE, SCAN, VERIFY)}

_FOLDERS = (".memtend/tasks", "oak/agents")
_SUFFIXES = (".yaml", ".yml")


class Catalog:
    """The tasks of one project. `faults` holds the error of each file that cannot be used."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self.tasks = dict(BUILT_IN)
        self.faults: dict[Path, UsageError] = {}
        files = (file for folder in _FOLDERS for file in sorted((project / folder).glob("*")))
        for file in (file for file in files if file.suffix.lower() in _SUFFIXES):
            try:
                if not file.resolve().is_relative_to(project.resolve()):
                    raise UsageError(f"{file}: it is a link to a file outside the project.")
                task = self._load(file)
                if first := self.tasks.get(task.name):
                    raise UsageError(f"{file}: the name '{task.name}' is taken by {first.file}.")
                self.tasks[task.name] = task
            except UsageError as error:
                self.faults[file] = error

    @property
    def problems(self) -> list[str]:
        """Open Agent Kit keeps its other agents' tasks in the same folder, and those are no problem."""
        return [str(fault) for fault in self.faults.values() if not isinstance(fault, ForeignTaskError)]

    def named(self, name: str) -> Task:
        if found := self.tasks.get(name) or self.tasks.get(name.lower()):
            return found
        for file, fault in self.faults.items():
            if file.stem == name:
                raise fault
        raise NotFoundError(" ".join([str(unknown("task", name, self.tasks)), *self.problems]))

    def named_or_at(self, name: str) -> Task:
        return (
            self._load(Path(name).expanduser())
            if Path(name).suffix.lower() in _SUFFIXES
            else self.named(name)
        )

    def _load(self, file: Path) -> Task:
        inside = file.resolve().is_relative_to(self._project.resolve())
        task = load_task(file, self._project if inside else file.parent)
        if task.name.lower() in BUILT_IN:
            raise UsageError(f"{file}: '{task.name}' is the name of a built-in task. Choose another.")
        return task
