"""A first look at a hook's event.

It runs before every write that an agent makes, so it imports nothing that Python has not loaded already.
"""

import os

STARTS, ENDS = "SessionStart", "SessionEnd"
FILE_LINES = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")  # of a patch

_SUFFIXES = (".md", ".markdown", ".mdc", ".json", ".jsonl", "rules")
_NAMES = ("memory.", "claude.", "agents.", "gemini.", "copilot-", ".cursorrules", ".windsurfrules", ".cline")
_FOLDERS = ("memor", "agent-memory", ".memory", "cline_", ".clinerules", ".mulch", ".hermes", ".openclaw")


def may_be_memory(path: str) -> bool:
    """True of all memory in the usual places, and of few other files."""
    *folders, name = path.lower().replace("\\", "/").split("/")
    below_hidden = {folders[at + 1] for at, folder in enumerate(folders[:-1]) if folder.startswith(".")}
    return name.endswith(_SUFFIXES) and (
        name.startswith(_NAMES)
        or any(folder.startswith(_FOLDERS) for folder in folders)
        or not below_hidden.isdisjoint(("rules", "instructions"))
        or os.path.exists(os.path.join(os.path.dirname(path), "MEMORY.md"))  # noqa: PTH110, PTH118, PTH120
    )


def concerns_memory(event: object) -> bool:
    if not isinstance(event, dict):
        return False
    if event.get("hook_event_name") in (STARTS, ENDS) or event.get("tool_name") == "save_memory":
        return True
    given = event.get("tool_input")
    if not isinstance(given, dict):
        return False
    patch = str(given.get("command")).splitlines()
    paths = [line.partition(": ")[2].strip() for line in patch if line.lstrip().startswith(FILE_LINES)]
    paths = [os.path.join(str(event.get("cwd", "")), p) for p in (*paths, str(given.get("file_path")))]  # noqa: PTH118
    return any(may_be_memory(path) or may_be_memory(os.path.realpath(path)) for path in paths)
