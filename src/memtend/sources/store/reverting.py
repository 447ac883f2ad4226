"""Reverting an edit to a memory that has changed since."""

from memtend.model.errors import ChangedError
from memtend.model.source import Edit, Image
from memtend.sources.field_revert import revert_fields
from memtend.store.upkeep.journal_units import split

# These are valid only together, so they are never mixed from two images.
_STATUS_FIELDS = ("status", "successor", "former_successor", "reason", "status_changed_at", "confirmed_at")


def revert(edit: Edit, current: Image) -> Image:
    before, after = edit.before, edit.after
    if split(edit.unit)[0]:
        # The entries were made anew since the fix. If the text goes back, writing that drops them.
        return current
    if not (before and after and current):
        return revert_fields(before, after, current)
    if before["text"] != after["text"] and current["confirmed_at"] not in (None, before["confirmed_at"]):
        raise ChangedError(f"the new wording of memory {edit.unit} has been confirmed since")
    if before["archived_at"] != after["archived_at"] and current["archived_at"] == before["archived_at"]:
        return current
    was, became, now = ({name: image[name] for name in _STATUS_FIELDS} for image in (before, after, current))
    if was == became:
        status_fields = now
    elif now == became:
        status_fields = was
    elif current["status"] == before["status"]:  # it shows again already, as when its successor was forgotten
        status_fields = now | {"former_successor": before["former_successor"], "reason": before["reason"]}
    elif after["successor"] and current["former_successor"] == after["successor"]:
        status_fields = was
    else:
        raise ChangedError(f"the status of memory {edit.unit} was changed after the fix")
    reverted = revert_fields(before | status_fields, after | status_fields, current | status_fields)
    if reverted["text"] != before["text"] and reverted["status"] == "confirmed" != current["status"]:
        reverted |= {"status": "unconfirmed", "confirmed_at": None}
    return reverted
