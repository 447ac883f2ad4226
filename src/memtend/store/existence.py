"""Telling whether there is a store to open, without making one."""

from pathlib import Path


def may_exist(location: str) -> bool:
    """A server is not contacted to find out."""
    return "://" in location or Path(location).expanduser().exists()
