"""Rebuilds the weights that label single memories."""

import argparse
from pathlib import Path

import numpy as np
import torch

from memtend.text.embedders import load_embedder
from memtend.text.labeller import WEIGHTS
from training.single import examples
from training.single.fit import fit


def main():
    parser = argparse.ArgumentParser(prog="python -m training.single", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with pairs/")
    parser.add_argument(
        "--notes", type=Path, nargs="+", required=True, help="memory folders, taken to be sound"
    )
    parser.add_argument("--documents", type=Path, nargs="+", required=True, help="folders with Markdown")
    parser.add_argument("--weights", type=Path, default=WEIGHTS, help="where to write the model")
    parser.add_argument("--steps", type=int, default=3000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    own = list(examples.written(examples.EXAMPLES.glob("*.txt")))
    real = [example for folder in arguments.notes for example in examples.real(folder)]
    others = [real, list(examples.judges_notes()), list(examples.public(arguments.data))]
    texts = sorted({example.text for pool in (own, *others) for example in pool})
    meanings = dict(zip(texts, load_embedder("Xenova/all-MiniLM-L6-v2").embed(texts), strict=True))
    others += [examples.documents(arguments.documents), examples.python_comments()]
    np.savez_compressed(arguments.weights, **fit(own, others, meanings, arguments.steps))


if __name__ == "__main__":
    main()
