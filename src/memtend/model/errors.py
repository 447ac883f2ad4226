"""Every failure that memtend explains to its user."""


class MemtendError(Exception):
    """The root of memtend's errors. Its message names the cause."""


class UsageError(MemtendError):
    """An argument, a setting or a task file is wrong."""


class LimitError(UsageError):
    """Input is past one of the stated limits."""


class NotFoundError(MemtendError):
    """The named memory, namespace, finding or run does not exist."""


class AccessError(MemtendError):
    """The caller's role does not allow this."""


class ChangedError(MemtendError):
    """Something was edited after it was read, so it is left alone."""


class SourceError(MemtendError):
    """A source or database cannot be opened, read or written."""


class ProviderError(MemtendError):
    """An embedder or language model failed."""


class MissingExtraError(MemtendError):
    """A feature needs an optional part of the package."""

    def __init__(self, extra: str) -> None:
        super().__init__(
            f"This needs memtend's '{extra}' extra. In memtend's folder, run: pip install '.[{extra}]'"
        )
