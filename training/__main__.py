"""Rebuilds the judge's weights: `python -m training --data DIR`."""

import argparse
import logging
from pathlib import Path

import torch

from memtend.text.classifier import WEIGHTS, PairReader
from training.export import export
from training.families import families
from training.fit import fit
from training.model import PairModel
from training.stages import STAGES
from training.vocabulary import prune


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with pairs/ and updates/")
    parser.add_argument("--weights", type=Path, default=WEIGHTS, help="where to write the model")
    parser.add_argument("--steps", type=int, help="stop each stage early, to try the pipeline")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    torch.set_flush_denormal(True)

    learnt: list[dict[str, torch.Tensor]] = []
    for stage, schedule in STAGES:
        pairs = stage(arguments.data)
        # Word vectors are never trained, so each stage can keep the pieces that its texts use.
        tokenizer, pieces = prune(text for pair in pairs for text in (pair.a, pair.b))
        torch.manual_seed(0)
        model = PairModel(pieces)
        if learnt:
            model.load_state_dict(learnt[-1])
        for step in fit(model, PairReader(tokenizer), pairs, schedule):
            if step == arguments.steps:
                break
        learnt.append(model.state_dict())
    tokenizer, pieces = prune(text for family in families() for role in family.values() for text in role)
    model = PairModel(pieces)
    # The last two stages lean opposite ways between conflict and distinct; their mean does neither.
    model.load_state_dict({name: (learnt[-2][name] + weights) / 2 for name, weights in learnt[-1].items()})
    export(model, tokenizer, arguments.weights)


if __name__ == "__main__":
    main()
