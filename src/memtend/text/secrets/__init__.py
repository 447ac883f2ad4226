"""Finding credentials, and taking them out of text."""

from memtend.text.secrets.detection import (
    ScanError,
    known_secrets,
    may_be_cached,
    secrets_by_value,
    secrets_in,
)
from memtend.text.secrets.redaction import MARK, Redactor, mask, redact

__all__ = [
    "MARK",
    "Redactor",
    "ScanError",
    "known_secrets",
    "mask",
    "may_be_cached",
    "redact",
    "secrets_by_value",
    "secrets_in",
]
