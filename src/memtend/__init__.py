"""Keep an AI agent's long-term memory healthy. Each name is imported when it is first used."""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would slow the hook that runs before each of an agent's writes

if TYPE_CHECKING:
    from typing import Any

    from memtend.model.errors import MemtendError as MemtendError
    from memtend.service.archives import archived as archived
    from memtend.service.archives import unarchive as unarchive
    from memtend.service.checking import check as check
    from memtend.service.checking import fix as fix
    from memtend.service.compare import compare as compare
    from memtend.service.runs import dismiss as dismiss
    from memtend.service.runs import history as history
    from memtend.service.runs import undo as undo
    from memtend.service.store import open_store
    from memtend.service.verify import verify_next as verify_next
    from memtend.service.verify import verify_submit as verify_submit
    from memtend.sources.protocol import Source as Source

    open = open_store

_EXPORTS = {
    "MemtendError": "model.errors:MemtendError",
    "Source": "sources.protocol:Source",
    "archived": "service.archives:archived",
    "check": "service.checking:check",
    "compare": "service.compare:compare",
    "dismiss": "service.runs:dismiss",
    "fix": "service.checking:fix",
    "history": "service.runs:history",
    "open": "service.store:open_store",
    "unarchive": "service.archives:unarchive",
    "undo": "service.runs:undo",
    "verify_next": "service.verify:verify_next",
    "verify_submit": "service.verify:verify_submit",
}

# The package history/ has the name of the function. Only its first import makes it an attribute here.
import_module("memtend.history")
del globals()["history"]


def __getattr__(name: str) -> "Any":
    if name not in _EXPORTS:
        raise AttributeError(f"module 'memtend' has no attribute '{name}'")
    module, _, attribute = _EXPORTS[name].partition(":")
    return getattr(import_module(f"memtend.{module}"), attribute)


def __dir__() -> list[str]:
    return sorted(_EXPORTS)
