"""Screens texts for prompt injections."""

from collections.abc import Sequence

from memtend.text.injection_patterns import CUES, orders_in
from memtend.text.invisible_characters import as_a_model_reads, deceptive_characters
from memtend.text.prefilter import Prefilter


def injection_reasons(texts: Sequence[str]) -> list[str]:
    """For each text, why no agent should read it, or "". A reason quotes nothing, so it is safe to show."""
    readings = [as_a_model_reads(text) for text in texts]
    sieve = Prefilter(readings)
    cued = {name: sieve.containing(cues) for name, cues in CUES.items()}
    reasons = ["Holds hidden characters" if deceptive_characters(text) else "" for text in texts]
    for index in set().union(*cued.values()):
        orders = orders_in(readings[index], [name for name in cued if index in cued[name]])
        reasons[index] = next((order.aim for order in orders if not order.quoted), reasons[index])
    return reasons
