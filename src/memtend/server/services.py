"""The services that a server offers, and those services acting as one caller."""

from dataclasses import dataclass, field

from memtend.model.access import Actor
from memtend.service.maintenance import Maintenance
from memtend.service.operations import Operations
from memtend.service.reviews import Reviews
from memtend.service.status import StatusReader
from memtend.service.store import Store
from memtend.service.tasks import Tasks
from memtend.tasks.operations import OperationRunner


@dataclass(frozen=True)
class Services:
    maintenance: Maintenance
    url: str  # where people reach it
    background: OperationRunner = field(default_factory=OperationRunner)

    @property
    def store(self) -> Store:
        """It acts as the owner, so only signing in may use it."""
        return self.maintenance.store


@dataclass(frozen=True)
class CallerServices:
    """The services, acting as one caller. Each authorises its own calls."""

    store: Store
    _services: Services
    csrf: str = ""  # a cookie session sends it with every request that changes something

    @property
    def actor(self) -> Actor:
        return self.store.actor

    @property
    def url(self) -> str:
        return self._services.url

    @property
    def status(self) -> StatusReader:
        return StatusReader(self._services.maintenance, self.store)

    @property
    def reviews(self) -> Reviews:
        return Reviews(self._services.maintenance, self.store)

    @property
    def tasks(self) -> Tasks:
        return Tasks(self._services.maintenance, self.store)

    @property
    def operations(self) -> Operations:
        return Operations(self.store, self._services.background)
