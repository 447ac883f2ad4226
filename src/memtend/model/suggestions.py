"""The error for a mistyped name."""

from collections.abc import Iterable

from memtend.model.errors import UsageError


def unknown(what: str, name: str, known: Iterable[str], where: str = "") -> UsageError:
    """Make an error that names the nearest known spelling."""
    from difflib import get_close_matches

    nearest = get_close_matches(name, list(known), n=1, cutoff=0)
    hint = f" The nearest is '{nearest[0]}'." if nearest else ""
    return UsageError(f"Unknown {what} '{name}'{f' in {where}' if where else ''}.{hint}")
