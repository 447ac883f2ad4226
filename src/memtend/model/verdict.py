"""The judge's verdict on two texts."""

from typing import Literal

from msgspec import Struct

# same      each says all that the other does
# covers    the first says all that the second does, and more; `covered` is the reverse
# conflict  both cannot hold now
# overlap   one insight, and each has a detail of its own
# distinct  two facts
Label = Literal["same", "covers", "covered", "conflict", "overlap", "distinct"]

_MIRROR: dict[Label, Label] = {"covers": "covered", "covered": "covers"}


class Verdict(Struct, frozen=True, gc=False):
    """How one text relates to another, and why."""

    label: Label
    reason: str
    likely: bool = False  # sure enough that a likely fix may drop the text that says no more
    confidence: float = 1.0  # the model's probability, or 1 where a rule decided
    doubt: str = ""  # the rules' objection, where it keeps a repetition from being likely
    safe: bool = False  # the texts are equal but for spacing and typography, which no model decides

    @property
    def repeats(self) -> bool:
        """Whether one of the texts says nothing that the other does not."""
        return self.label in ("same", "covers", "covered")

    @property
    def first_suffices(self) -> bool:
        return self.label in ("same", "covers")


def mirrored(label: Label) -> Label:
    """The label for the same texts in the other order."""
    return _MIRROR.get(label, label)
