"""Finding credentials, and taking them out of text."""

from memtend.text.secrets.detection import ScanError, secrets_by_value, secrets_in
from memtend.text.secrets.redaction import MARK, Redactor, mask, redact

__all__ = ["MARK", "Redactor", "ScanError", "mask", "redact", "secrets_by_value", "secrets_in"]
