"""Puts a trained model where the package reads it."""

import hashlib
from pathlib import Path

from training.graph import to_onnx
from training.model import PairModel


def export(model: PairModel, tokenizer: str, folder: Path) -> None:
    files = {"tokenizer.json": tokenizer.encode(), "model.onnx": to_onnx(model)}
    files["version.txt"] = hashlib.sha256(b"".join(files.values())).hexdigest()[:16].encode() + b"\n"
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        partial = folder / f"{name}.partial"
        partial.write_bytes(content)
        partial.replace(folder / name)
