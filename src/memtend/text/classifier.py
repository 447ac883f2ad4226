"""The trained model that weighs two texts against each other; see training/README.md."""

from __future__ import annotations

import json
import os
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, lru_cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memtend.model.chunking import chunks

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

LABELS = ("same", "covers", "covered", "conflict", "overlap", "distinct")
MAX_TOKENS = 320
MARKS = 11
PARTS = (3, 5, 7, 12)  # the layers after which the model gives a verdict
WEIGHTS = Path(__file__).parent / "weights"

_START, _END, _UNKNOWN = 1, 2, 3
_SURROGATES = dict.fromkeys(range(0xD800, 0xE000), "\U0010fffd")
_MOST_THREADS, _BATCH_TOKENS = 8, 640
# An early exit settles a pair when it is this sure, but never in favour of a merge.
_EXIT_AT, _QUICK_EXIT_AT = {"distinct": 0.99}, {"distinct": 0.8, "conflict": 0.85}

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def _marks(own: list[str], other: list[str], first: int) -> list[int]:
    """For each piece, whether the other text has it too, and beside the same neighbours."""
    singles, doubles = set(other), set(pairwise(["^^", *other, "$$"]))
    joined = [double in doubles for double in pairwise(["^^", *own, "$$"])]
    return [
        first + (piece in singles) + left + 2 * right
        for piece, (left, right) in zip(own, pairwise(joined), strict=True)
    ]


class PairReader:
    """Turns two texts into the model's input, in training and in use alike."""

    def __init__(self, spec: str) -> None:
        from tokenizers import Tokenizer

        tokenizer: Any = Tokenizer.from_str(spec)
        # tokenizers 1.0 encodes only once compiled, and chromadb needs the older releases.
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        self._pieces = [piece for piece, _ in json.loads(spec)["model"]["vocab"]]
        self.ids = lru_cache(maxsize=4096)(self._ids)

    def _ids(self, text: str) -> list[int]:
        plain = " ".join(unicodedata.normalize("NFKC", text).split())
        # A lone surrogate cannot reach the tokenizer, so it becomes a character of no vocabulary.
        plain = plain.translate(_SURROGATES)
        return list(self._tokenizer.encode(plain).ids)

    def _folded(self, ids: list[int]) -> list[str]:
        return [self._pieces[token].lstrip("▁").lower() for token in ids]

    def read(self, a: str, b: str) -> tuple[list[int], list[int]]:
        """The pair's tokens and their marks. Where they are too many, the longer text is cut."""
        room = MAX_TOKENS - 3
        a_ids, b_ids = self.ids(a), self.ids(b)
        a_ids = a_ids[: max(room // 2, room - len(b_ids))]
        b_ids = b_ids[: room - len(a_ids)]
        a_pieces, b_pieces = self._folded(a_ids), self._folded(b_ids)
        tokens = [_START, *a_ids, _END, *b_ids, _END]
        return tokens, [0, *_marks(a_pieces, b_pieces, 1), 0, *_marks(b_pieces, a_pieces, 6), 0]


@cache
def reader(weights: Path) -> PairReader:
    return PairReader((weights / "tokenizer.json").read_text(encoding="utf-8"))


class Classifier:
    """Gives the probability of each of `LABELS`, where `covers` means that A says more than B."""

    def __init__(self, weights: Path = WEIGHTS) -> None:
        self._weights = weights
        self._reader = reader(weights)

    @cached_property
    def _parts(self) -> list[Any]:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The graph is written already fused; looking for more only slows loading.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.enable_mem_pattern = False
        paths = (self._weights / f"layers-{last}.onnx" for last in PARTS)
        return [onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"]) for path in paths]

    def knows(self, word: str) -> bool:
        """Whether the vocabulary has the word whole, but for an ending, as it has most English words."""
        return any(
            len(self._reader.ids(form)) == 1 for form in {word, *map(word.removesuffix, ("s", "ed", "ing"))}
        )

    def fits(self, a: str, b: str) -> bool:
        """Whether the model can read both texts to the end, and knows all their characters."""
        ids = self._reader.ids(a) + self._reader.ids(b)
        return len(ids) + 3 <= MAX_TOKENS and _UNKNOWN not in ids

    def scores(self, pairs: Sequence[tuple[str, str]], quick: bool = False) -> NDArray[np.float32]:
        """One row a pair, whatever the other pairs. `quick` trusts the early exits more.

        The scores of a pair that does not fit rest on part of it.
        """
        import numpy as np

        inputs = [self._reader.read(*pair) for pair in pairs]
        scores = np.empty((len(pairs), len(LABELS)), np.float32)
        enough = [(_QUICK_EXIT_AT if quick else _EXIT_AT).get(label, 2) for label in LABELS]
        parts = self._parts if pairs else []

        def score(batch: Sequence[int]) -> None:
            rows = np.array(batch)
            states, marks = (np.array([inputs[row][side] for row in batch], np.int64) for side in (0, 1))
            for part in parts:
                scores[rows], states = part.run(None, {"states": states, "marks": marks})
                if not (unsure := (scores[rows] < enough).all(axis=1)).any():
                    break
                rows, states, marks = rows[unsure], states[unsure], marks[unsure]

        # Pairs of one length need no padding.
        lengths = [len(tokens) for tokens, _ in inputs]
        alike = groupby(sorted(range(len(pairs)), key=lengths.__getitem__), lengths.__getitem__)
        batches = [batch for length, rows in alike for batch in chunks(rows, _BATCH_TOKENS // length)]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            list(pool.map(score, batches))
        return scores


def version() -> str:
    """Identifies the weights without loading them."""
    return (WEIGHTS / "version.txt").read_text(encoding="ascii").strip()


@cache
def load() -> Classifier:
    return Classifier()
