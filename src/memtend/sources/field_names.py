"""The names that people give to the fields of a memory record, most telling first."""

import re
from typing import Any

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def plain(name: str) -> str:
    """Make createdAt, created_at and "Created At" one name."""
    return _NOT_ALPHANUMERIC.sub("", name).lower()


def _names(spelled: str) -> tuple[str, ...]:
    return tuple(map(plain, spelled.split()))


# The keys are those of --map.
USUAL = {
    "id": _names("id uuid memory_id observation_id record_id uid"),
    "text": _names(
        "text memory content observation description fact statement memory_text body page_content"
        " document data note lesson insight learning message summary value notes"
    ),
    "namespace": _names(
        "namespace user_id user username tenant_id tenant account_id customer_id org_id organization_id"
        " workspace_id team_id group_id project_id project app_id agent_id"
    ),
    "owner": _names("owner owner_id"),
    "section": _names("run_id"),
    "session": _names("session session_id"),
    "type": _names("type memory_type kind category"),
    "memory_class": _names("memory_class"),
    "tags": _names("tags labels categories keywords"),
    "context": _names("context"),
    "status": _names("status state"),
    "successor": _names("successor superseded_by replaced_by"),
    "deleted": _names("deleted is_deleted deleted_at"),
    "archived": _names("archived is_archived archived_at"),
    "created_at": _names(
        "created_at_epoch created_at created recorded_at timestamp ts created_on create_time creation_date"
        " date_created inserted_at added_at saved_at datetime date time"
    ),
    "updated_at": _names("updated_at updated modified_at modified last_modified last_updated update_time"),
    "observed_at": _names("observed_at valid_at valid_from"),
    "used_at": _names("used_at last_used_at last_used last_accessed_at last_accessed accessed_at"),
    "expires_at": _names("expires_at expiration_date expires expiry expiry_date expiration valid_until"),
    "status_changed_at": _names("status_changed_at resolved_at superseded_at"),
    "vector": _names("embedding vector embeddings"),
}
TIMES = tuple(key for key in USUAL if key.endswith("_at"))
# Beside a field that plainly says when the record was made, these are when something happens.
VAGUE_TIMES = frozenset(_names("datetime date time"))

# The Memory fields that each word of a status field sets.
STATUSES: dict[str, dict[str, Any]] = {
    **{word: {} for word in ("active", "current", "unconfirmed")},
    **{word: {"status": "confirmed"} for word in ("confirmed", "pinned")},
    **{word: {"status": "superseded"} for word in ("superseded", "replaced")},
    **{word: {"status": "resolved"} for word in ("resolved", "obsolete", "retired", "inactive")},
    **{word: {"deleted": True} for word in ("deleted", "forgotten")},
    "archived": {"archived": True},
}

# A record may spread one statement over a text, or failing that a title, and what follows from it.
TITLES = _names("title name question problem decision rule")
SEQUELS = _names("rationale resolution solution answer details")

# Objects whose fields count as the record's own.
NESTS = frozenset(_names("metadata meta payload value data properties attributes"))

# Worked out from the rest, or bookkeeping: nothing is lost with them.
DERIVED = frozenset(
    _names(
        "hash content_hash text_hash checksum text_lemmatized embedded"
        " embedding_model indexed_at synced_at structured_attributes access_count"
    )
)

# Scopes that say nothing of whose memory it is.
IMPERSONAL = frozenset(_names("project_id project app_id agent_id"))
LIKE_AN_OWNER = re.compile(
    r"(?<![a-z])(?:user|tenant|account|acct|customer|client|owner|org|organi[sz]ation|member|patient|person)"
    r"(?:id|name|key)?(?![a-z])"
)

# Keys that hold a JSON file's records without saying whose they are.
WRAPPERS = frozenset(
    _names("results memories memory data items records entries facts notes observations documents rows users")
)
