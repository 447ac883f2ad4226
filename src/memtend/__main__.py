"""The process's entry."""

import gc
import os
import sys

_YOUNG_OBJECTS = 250_000  # more than opening the store makes


def run() -> None:
    """Imports and scans make many objects and few cycles, so the collector runs seldom."""
    gc.set_threshold(_YOUNG_OBJECTS, 20, 20)
    # Or numpy's threads spin after each use, and take a core from the judge's model.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    sys.setswitchinterval(0.001)  # the model's threads need the interpreter often, and briefly
    try:
        if len(sys.argv) == 3 and sys.argv[1] == "hook" and not sys.argv[2].startswith("-"):
            _hook(sys.argv[2])
        else:
            from memtend.cli.main import main

            main()
    finally:
        gc.freeze()  # or Python would walk them all once more on its way out


def _hook(agent: str) -> None:
    """An agent waits for this before each write, and most writes are not to memory."""
    import json

    from memtend.agents.events import concerns_memory

    given = sys.stdin.buffer.read()
    try:
        if not concerns_memory(json.loads(given)):
            return
    except (ValueError, RecursionError):
        pass  # reported below
    from memtend.cli.hook import answer

    answer(agent, lambda: json.loads(given))


if __name__ == "__main__":
    run()
