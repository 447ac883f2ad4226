"""memtend's own store, as its users call it."""

from memtend.service.store.handle import Store, open_store

__all__ = ["Store", "open_store"]
