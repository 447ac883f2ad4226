"""Reverting an edit to a record: a three-way merge of its fields."""

from memtend.model.errors import ChangedError
from memtend.model.source import Image

_ABSENT = object()


def revert_fields(before: Image, after: Image, current: Image) -> Image:
    """Restore the fields that went from `before` to `after`, and keep those changed since."""
    if current == after:
        return before
    if before in (after, current):
        return current
    if not all(isinstance(image, dict) for image in (before, after, current)):
        raise ChangedError("it was changed after the fix")
    fields = {
        key: revert_fields(*(image.get(key, _ABSENT) for image in (before, after, current)))
        for key in {**before, **after, **current}
    }
    return {key: value for key, value in fields.items() if value is not _ABSENT}
