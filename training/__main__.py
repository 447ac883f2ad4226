"""Rebuilds the judge's weights: `python -m training --data DIR`."""

import argparse
import logging
from pathlib import Path

import torch

from memtend.text.classifier import WEIGHTS, PairReader
from training.export import export
from training.fit import fit
from training.model import PairModel
from training.stages import RATES, stage_pairs
from training.vocabulary import prune
from training.word_vectors import embedded_pieces, word_vectors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with pairs/ and updates/")
    parser.add_argument("--stores", type=Path, nargs="+", default=[], help="folders of real Markdown memory")
    parser.add_argument("--weights", type=Path, default=WEIGHTS, help="where to write the model")
    parser.add_argument("--steps", type=int, help="stop each stage early, to try the pipeline")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)

    model = None
    for stage, rate in enumerate(RATES):
        pairs = stage_pairs(stage, arguments.data, arguments.stores)
        # Word vectors are never trained, so each stage can keep the pieces that its texts use.
        tokenizer, pieces = prune(text for pair in pairs for text in (pair.a, pair.b))
        model, earlier = PairModel(pieces), model
        if earlier:
            model.load_state_dict(earlier.state_dict())
        for step in fit(model, PairReader(tokenizer), pairs, rate):
            if step == arguments.steps:
                break
    assert model
    words = word_vectors(embedded_pieces(tokenizer), PairReader(tokenizer), pairs)
    export(model, tokenizer, words, pairs, arguments.weights)


if __name__ == "__main__":
    main()
