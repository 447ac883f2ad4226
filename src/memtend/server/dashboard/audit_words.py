"""An audit entry in plain words."""

from memtend.model.records import AuditEntry

_ACTIONS = {
    "remember": "Written",
    "edit": "Edited",
    "confirm": "Confirmed",
    "supersede": "Superseded",
    "resolve": "Resolved",
    "reopen": "Put back in use",
    "archive": "Archived",
    "unarchive": "Taken out of the archive",
    "forget": "Forgotten",
    "restore": "Restored",
    "quarantine": "Put in quarantine",
    "release": "Released from quarantine",
    "remove": "Removed",
    "index": "Indexed again",
    "rely": "Relied on without asking",
    "purge": "Purged",
    "fix": "Fixed",
    "review": "Decided in Review",
    "task": "Task ended",
    "cancel": "Run cancelled",
    "schedule": "Schedule saved",
    "session": "Session recorded",
    "backup": "Backed up",
    "restore-backup": "Backup restored",
    "reembed": "Re-embedding started",
    "switch-model": "Moved to another model",
    "trim-audit": "Old entries deleted",
}
_FIELDS = {"expires_at": "expiry", "observed_at": "observation date", "memory_class": "class"}
# By the detail's name. Any other is shown as a name and a value.
_DETAILS = {
    "fields": "Changed its {}.",
    "derived": "Along with the memory that it was derived from.",
    "duplicate": "It was an exact copy.",
    "by": "Through a {}.",
    "write": "It may make changes.",
    "from": "",
    "to": "",
    "successor": "",
}


def worded(entry: AuditEntry) -> tuple[str, str]:
    """What was done, and the details."""
    if entry.refused:
        return ("Left for a person to decide in Review" if "finding" in entry.detail else ""), ""
    title = _ACTIONS.get(entry.action, entry.action.capitalize())
    if entry.action == "confirm" and entry.detail.get("to") == "unconfirmed":
        title = "Confirmation taken back"
    sentences = []
    for name, value in entry.detail.items():
        if isinstance(value, list):
            value = ", ".join(_FIELDS.get(item, item) for item in map(str, value))
        elif isinstance(value, bool) and name not in _DETAILS:
            value = "yes" if value else "no"
        if value:
            template = _DETAILS.get(name, f"{name.replace('_', ' ').capitalize()}: {{}}.")
            sentences.append(template.replace("{}", str(value)))
    return title, " ".join(filter(None, sentences))
