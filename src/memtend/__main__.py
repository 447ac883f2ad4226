"""The process's entry."""

import gc

_YOUNG_OBJECTS = 250_000  # more than opening the store makes


def run() -> None:
    """Imports and scans make many objects and few cycles, so the collector runs seldom."""
    gc.set_threshold(_YOUNG_OBJECTS, 20, 20)
    from memtend.cli.main import main

    try:
        main()
    finally:
        gc.freeze()  # or Python would walk them all once more on its way out


if __name__ == "__main__":
    run()
