"""Asking the judge about two texts."""

from memtend.model.verdict import Verdict
from memtend.text.judge import Judge
from memtend.text.secrets import redact, secrets_in


def compare(a: str, b: str) -> Verdict:
    """Say whether two texts are the same, one covers the other, or they conflict, overlap or are distinct."""
    a, b = redact([a, b], secrets_in([a, b]), numbered=True)
    return Judge(None).compare(a, b)
