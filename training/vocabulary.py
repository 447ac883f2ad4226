"""Prunes the base's 128,000 word pieces, which are most of its size."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from memtend.text.classifier import PairReader
from training.model import base_file

_SPECIAL, _FIRST_WORD = 4, 260
_COMMONEST, _SIZE = 22_000, 28_000


def _is_basic(piece: str) -> bool:
    """A Latin or Greek letter, a symbol or a small number: what rare words are spelt from."""
    bare = piece.removeprefix("▁")
    if len(bare) == 1:
        return ord(bare) < 0x400 or not bare.isalpha()
    return bare.isascii() and len(bare) <= 2


def prune(texts: Iterable[str]) -> tuple[str, list[int]]:
    """A tokenizer file with the commonest pieces and those of `texts`, and their former ids."""
    path = base_file("tokenizer.json")
    spec = json.loads(path.read_text(encoding="utf-8"))
    vocabulary = spec["model"]["vocab"]
    kept = {*range(_SPECIAL), *range(_FIRST_WORD, _COMMONEST)}
    kept |= {i for i, (piece, _) in enumerate(vocabulary) if _is_basic(piece)}
    reader = PairReader(_tokenizer_file(spec, range(len(vocabulary))))
    used = Counter(i for text in texts for i in reader.ids(text) if i not in kept)
    wanted = [i for i, _ in used.most_common()] + list(range(_COMMONEST, len(vocabulary)))
    for piece in wanted:
        if len(kept) < _SIZE:
            kept.add(piece)
    pieces = sorted(kept)
    return _tokenizer_file(spec, pieces), pieces


def _tokenizer_file(spec: dict[str, Any], pieces: Sequence[int]) -> str:
    vocabulary = spec["model"]["vocab"]
    # No text can hold a space after pre-tokenising, so none can spell a special token.
    special = [[f" {piece}", 0.0] for piece, _ in vocabulary[:_SPECIAL]]
    ordinary = [[vocabulary[i][0], round(vocabulary[i][1], 3)] for i in pieces[_SPECIAL:]]
    spec = spec | {
        "model": spec["model"] | {"vocab": special + ordinary},
        "pre_tokenizer": spec["pre_tokenizer"]["pretokenizers"][0],
        "added_tokens": [],
        "normalizer": None,
        "post_processor": None,
    }
    return json.dumps(spec, ensure_ascii=False, separators=(",", ":"))
