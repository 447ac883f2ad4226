"""The files of a memory folder, as the `structure` check sees them."""

from msgspec import Struct


class Layout(Struct, frozen=True, kw_only=True):
    """A memory folder."""

    root: str
