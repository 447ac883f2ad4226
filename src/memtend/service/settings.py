"""Loading settings: the user's memtend.toml, then the project's, the environment and flags."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from memtend.checks.registry import NAMES, load
from memtend.model.errors import UsageError
from memtend.model.locations import refuse_unclear_password
from memtend.model.settings import Settings, TaskSettings
from memtend.model.suggestions import unknown

FILE_NAME = "memtend.toml"
# Read where they are used, so that they are never part of a value that could be printed or stored.
_CREDENTIAL_VARIABLES = ("MEMTEND_TOKEN", "MEMTEND_LLM_API_KEY", "MEMTEND_EMBEDDER_API_KEY")

Values = dict[str, Any]  # by dotted key


def load_settings(**overrides: Any) -> Settings:
    """Overrides are named like the fields of Settings; those that are None are passed over."""
    given = dict(_flatten({key: value for key, value in overrides.items() if value is not None}))
    values = _from_environment() | given
    home = Path(values.get("home") or _default_home()).expanduser().absolute()
    own = home / FILE_NAME
    values = _from_file(own) | _from_project(own) | values | {"home": str(home)}
    values["db"] = str(values.get("db") or home / "memtend.db")
    try:
        settings = msgspec.convert(_nest(values), Settings, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"Bad setting: {error}") from error
    for location in filter(None, (settings.db, settings.embedder.url, settings.llm.url)):
        refuse_unclear_password(location)
    for name in (*settings.check.disable, *settings.check.enable):
        if name not in NAMES:
            raise unknown(
                "check", name, NAMES, "check.disable" if name in settings.check.disable else "check.enable"
            )
    return settings


def project_root() -> Path:
    """The repository that holds the working folder, or else that folder."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def _default_home() -> Path:
    from platformdirs import user_data_path

    return user_data_path("memtend", appauthor=False)


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _nest(values: Values) -> Values:
    tree: Values = {}
    for key, value in values.items():
        *sections, name = key.split(".")
        table = tree
        for section in sections:
            table = table.setdefault(section, {})
        table[name] = value
    return tree


def _defaults() -> Values:
    return dict(_flatten(msgspec.to_builtins(Settings())))


def _from_environment() -> Values:
    defaults = _defaults()
    keys = {f"MEMTEND_{key.replace('.', '_').upper()}": key for key in defaults}
    known = [*keys, *_CREDENTIAL_VARIABLES]
    values: Values = {}
    for name, value in os.environ.items():
        if name in keys and value:
            is_list = isinstance(defaults[keys[name]], tuple)
            values[keys[name]] = [item.strip() for item in value.split(",")] if is_list else value
        elif name.startswith("MEMTEND_") and not name.startswith("MEMTEND_TEST_") and name not in known:
            raise unknown("setting", name, known, "the environment")
    return values


def _from_file(path: Path) -> Values:
    if not path.is_file():
        return {}
    import tomllib

    try:
        values = dict(_flatten(tomllib.loads(path.read_text("utf-8-sig"))))
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"Cannot read {path}: {error}") from error
    known = _defaults().keys() - {"home"}
    tasks = {key.split(".")[1] for key in values if key.startswith("tasks.")}
    known |= {f"tasks.{name}.{field}" for name in tasks for field in TaskSettings.__struct_fields__}
    for key in values.keys() - known:
        raise unknown("setting", key, known, str(path))
    try:
        sources = msgspec.convert(_nest(values), Settings, strict=False).sources
    except msgspec.ValidationError as error:
        raise UsageError(f"Bad setting in {path}: {error}") from error
    if sources:
        values["sources"] = [_beside(path, source) for source in sources]
    for key in ("db", *(f"tasks.{name}.file" for name in tasks)):
        if values.get(key):
            values[key] = _beside(path, values[key])
    return values


def _beside(file: Path, location: str) -> str:
    return location if "://" in location else str(file.parent / Path(location).expanduser())


def _from_project(own: Path) -> Values:
    """A project may have been cloned, so its file cannot reach outside it or lower the guard."""
    root = project_root()
    folder = Path.cwd() if (Path.cwd() / FILE_NAME).is_file() else root
    path = folder / FILE_NAME
    trusted: Values = {}
    kept: object
    for key, value in ({} if path == own else _from_file(path)).items():
        if key == "sources":
            kept = [s for s in value if "://" not in s and Path(s).resolve().is_relative_to(root.resolve())]
        elif key == "check.disable":
            kept = [name for name in value if name not in NAMES or load(name).group != "policy"]
        else:
            kept = value if key.startswith("check.") else None
        if kept != value:
            from memtend.text.log import log

            log.warning(
                "%s: a project may not set '%s' like this, so that part is ignored. Set it in %s.",
                path,
                key,
                own,
            )
        if kept is not None:
            trusted[key] = kept
    return trusted
