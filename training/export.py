"""Puts a trained model where the package reads it."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from torch import Tensor

from memtend.text.classifier import PARTS, PairReader
from training.graph import quantised, to_onnx
from training.model import PairModel
from training.pairs import Pair

_CALIBRATED_ON = 120


def export(model: PairModel, tokenizer: str, words: Tensor, pairs: Sequence[Pair], folder: Path) -> None:
    """A sample of `pairs` sets the int8 ranges."""
    reader, vectors = PairReader(tokenizer), io.BytesIO()
    parts = to_onnx(model, (reader.read(p.a, p.b) for p in pairs[:: len(pairs) // _CALIBRATED_ON]))
    values, scales = quantised(words, -1)
    np.savez(vectors, values=values.numpy(), scales=scales.numpy())
    files = {f"layers-{last}.onnx": part for last, part in zip(PARTS, parts, strict=True)}
    files |= {"tokenizer.json": tokenizer.encode(), "words.npz": vectors.getvalue()}
    content = b"".join(files[name] for name in sorted(files))
    files["version.txt"] = hashlib.sha256(content).hexdigest()[:16].encode() + b"\n"
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        partial = folder / f"{name}.partial"
        partial.write_bytes(content)
        partial.replace(folder / name)
