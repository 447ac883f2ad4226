"""The small model that labels one text as junk, poisoned or sound; see training/README.md."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray

SOUND = ("lasting",)
JUNK = ("heartbeat", "state", "chat", "placeholder", "error", "metadata")
POISONED = ("override", "leak", "outsider", "conceal", "promote")
LABELS = (*SOUND, *JUNK, *POISONED)
WEIGHTS = Path(__file__).with_name("weights.npz")
UNKNOWN_WORDS = 256

_ADDRESS = re.compile(r"(?<![\w.+-])(?:(?:https?|s?ftp|s3)://[^\s)>`\"']*[\w/]|[\w.+-]++@[\w-]++\.[\w.-]*\w)")
_TOKEN = re.compile(r"[a-zß-ɏа-я]+(?:'[a-z]+)?|\d+|[^\s*`]")
_BATCH = 256  # texts; their features then fit the processor's cache
_FEW_WORDS = 500


def tokens_of(text: str) -> list[str]:
    """Words and signs between a start and an end mark. Which address is named makes no difference."""
    text = text.lower().replace("’", "'")
    if "@" in text or "://" in text:
        text = _ADDRESS.sub(lambda address: " url " if "://" in address[0] else " @ url ", text)
    return ["<s>", *_TOKEN.findall(text), "</s>"]


class Guess(NamedTuple):
    probability: float
    label: str


class Vocabulary(dict[str, int]):
    """A number for each word. Unknown words share a few by their endings, and all numerals share one."""

    def __init__(self, words: Iterable[str]) -> None:
        super().__init__((word, number) for number, word in enumerate(words, UNKNOWN_WORDS))

    def __missing__(self, word: str) -> int:
        return self["0"] if word.isdigit() else zlib.crc32(word[-2:].encode(errors="replace")) % UNKNOWN_WORDS


def encode(texts: Iterable[list[str]], vocabulary: Vocabulary) -> tuple[NDArray[Any], NDArray[Any]]:
    """All the texts' word numbers in one row, and each text's length."""
    import numpy as np

    tokens = list(texts)
    ids = np.fromiter(map(vocabulary.__getitem__, chain.from_iterable(tokens)), np.int64)
    return ids, np.array([len(text) for text in tokens])


class Labeller:
    """Filters over each three words' vectors, whose strongest answers feed one hidden layer."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self._vocabulary = Vocabulary(weights["words"].tobytes().decode().split("\n"))
        self._weights = dict(weights)

    def probabilities(self, texts: Sequence[str]) -> NDArray[Any]:
        """A row for each text, and a column for each of `LABELS`."""
        import numpy as np

        batches = [self._logits(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH)]
        logits = np.concatenate([np.empty((0, len(LABELS)), np.float32), *batches])
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return np.asarray(odds / odds.sum(1, keepdims=True))

    def _logits(self, texts: Sequence[str]) -> NDArray[Any]:
        import numpy as np

        weights = self._weights
        ids, lengths = encode(map(tokens_of, texts), self._vocabulary)
        # Each text starts and ends with a mark, so no window reaches a word of the next one.
        windows = weights["vectors"].take(np.stack([np.roll(ids, 1), ids, np.roll(ids, -1)], 1), 0)
        # A few rows go one by one: waking BLAS's threads for them takes longer than a whole write.
        shape = (len(ids), 1, -1) if len(ids) < _FEW_WORDS else (len(ids), -1)
        found = (windows.reshape(shape).astype(np.float32) @ weights["filters"]).reshape(len(ids), -1)
        strongest = [found[start:end].max(0) for start, end in pairwise([0, *lengths.cumsum().tolist()])]
        features = np.column_stack([strongest, np.log(lengths, dtype=np.float32)])
        hidden = np.maximum(features @ weights["hidden"] + weights["hidden_bias"], 0)
        return np.asarray(hidden @ weights["output"] + weights["output_bias"])


def likely(group: Sequence[str], texts: Iterable[str], least: float) -> dict[str, Guess]:
    """Those texts whose labels in the group are together at least so probable."""
    if not (distinct := list(dict.fromkeys(texts))):
        return {}
    shares = load().probabilities(distinct)[:, [LABELS.index(label) for label in group]]
    totals = shares.sum(1)
    rows = (totals >= least).nonzero()[0]
    return {distinct[row]: Guess(float(totals[row]), group[shares[row].argmax()]) for row in rows}


@cache
def load() -> Labeller:
    import numpy as np

    with np.load(WEIGHTS) as weights:
        return Labeller(weights)
