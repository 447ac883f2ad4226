"""Finding credentials, and taking them out of text."""

from memtend.text.secrets.detection import (
    ScanError,
    known_secrets,
    may_be_cached,
    secrets_by_value,
    secrets_in,
)
from memtend.text.secrets.fixes import redactors_for
from memtend.text.secrets.redaction import MARK, Redactor, mask, redact

__all__ = [
    "MARK",
    "Redactor",
    "ScanError",
    "known_secrets",
    "mask",
    "may_be_cached",
    "redact",
    "redactors_for",
    "secrets_by_value",
    "secrets_in",
]
