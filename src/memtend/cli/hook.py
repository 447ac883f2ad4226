"""Prints the answer to a hook. The process's entry calls it without loading the other commands."""

import sys
from collections.abc import Callable
from typing import Any

from memtend.agents.profiles import profile_of
from memtend.cli.terminal import print_error, print_json


def answer(agent: str, read_event: Callable[[], Any]) -> None:
    try:
        profile = profile_of(agent)
        from memtend.agents.hooks import respond

        if response := respond(profile, read_event()):
            print_json(response)
    except Exception as error:  # noqa: BLE001
        print_error(f"memtend: the hook checked nothing: {error}")
        sys.exit(1)  # a warning to every agent; 2 would refuse the write
