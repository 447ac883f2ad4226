"""The settings, store and sources with which a process does runs."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from memtend.engine.workspace import Workspace
from memtend.model.access import Actor
from memtend.model.settings import Settings
from memtend.model.source import Address
from memtend.sources.protocol import Source
from memtend.store.database import Database


@dataclass(frozen=True)
class RunContext:
    settings: Settings
    database: Database  # of the store that keeps history, schedules and findings
    open: Callable[[Address, Actor, ExitStack], Source]
    shares_journal: bool = False  # with workers on other machines

    def workspace(self) -> Workspace:
        return Workspace(self.settings, self.database, shared=self.shares_journal)


def has_users(address: Address) -> bool:
    """Whether a source's owners are memtend's users, whose text is kept from each other."""
    return address.kind == "memtend"
