"""Runs the blocking work of API and MCP requests off the event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

_THREADS = ThreadPoolExecutor(40, "memtend-request")


def in_thread(function: Callable[..., Result], *arguments: Any) -> Awaitable[Result]:
    """Starlette's own way takes several more turns of the loop."""
    return asyncio.get_running_loop().run_in_executor(_THREADS, function, *arguments)
