"""All the credentials in one text that are told by the words around them."""

from collections.abc import Iterable

from memtend.text.secrets.labels import NAMES, follows_label, named_secrets
from memtend.text.secrets.patterns import PATTERNS, secrets_by_pattern
from memtend.text.token_forms import SecretSpan

# A text that holds none of these has no labelled secret.
CUES = tuple(dict.fromkeys([*NAMES, *(cue for pattern in PATTERNS for cue in pattern.cues)]))


def labelled_secrets(text: str) -> list[SecretSpan]:
    return [*named_secrets(text), *secrets_by_pattern(text)]


def is_labelled(before: str, value: str, after: str) -> bool:
    """Whether the words around a value put it where a credential goes."""
    spans = labelled_secrets(before + value + after)
    return any(span.start == len(before) for span in spans) or follows_label(before, after)


def without_overlaps(known: Iterable[SecretSpan], more: Iterable[SecretSpan]) -> list[SecretSpan]:
    """The spans in order. Of two that overlap, the first stays, or else the longer, or the certain one."""
    kept: list[SecretSpan] = []
    for span in sorted([*known, *more], key=lambda span: (span.start, -span.end, span.certainty == "guess")):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
    return kept
