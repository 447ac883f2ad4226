"""Static word vectors under which two values of one attribute lie close: "Lives in Oslo", "Moved to Lyon"."""

import json
import random
import re
from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from memtend.text import meaning
from memtend.text.classifier import PairReader
from memtend.text.embedders import load_embedder
from memtend.text.words import content
from training.pairs import Pair

_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
_NAME = re.compile(r"(?<= )[A-Z]\w+")
_WIDTH, _HIDDEN, _BATCH, _STEPS, _SHARPNESS = 80, 512, 256, 500, 14


def embedded_pieces(tokenizer: str) -> Tensor:
    """Each piece's MiniLM vector, whether it starts a word, and whether it has a capital."""
    pieces = [piece for piece, _ in json.loads(tokenizer)["model"]["vocab"]]
    words = [piece.lstrip("▁").lower() or "." for piece in pieces]
    rows = {word: row for row, word in enumerate(sorted(set(words), key=lambda word: (len(word), word)))}
    vectors = torch.tensor(load_embedder(_EMBEDDER).embed(list(rows)))[[rows[word] for word in words]]
    shapes = torch.tensor([(piece[0] == "▁", piece != piece.lower()) for piece in pieces]) * 8 - 4
    return torch.cat((functional.normalize(vectors - vectors.mean(0)) * vectors.shape[1] ** 0.5, shapes), 1)


def word_vectors(start: Tensor, reader: PairReader, pairs: Sequence[Pair]) -> Tensor:
    """One network maps every piece, so what it learns carries over to unseen words."""
    torch.manual_seed(0)
    rng = random.Random(0)
    names = [name for pair in pairs if pair.origin == "counterfact" for name in _NAME.findall(pair.a)]

    def renamed(text: str) -> list[int]:
        """Any name may be a value, and a rare one has many pieces, which must not outweigh the rest."""
        return meaning.pieces(
            reader, _NAME.sub(lambda _: rng.choice(names), text) if rng.random() < 0.4 else text
        )

    # TF-IDF finds the pairs that share more words.
    related = [pair for pair in pairs if pair.is_related and len(content(pair.a) & content(pair.b)) <= 2]
    sides = [(renamed(pair.a), renamed(pair.b)) for pair in related * 2 if pair.origin != "counterfact"]
    linear = nn.Linear(start.shape[1], _WIDTH, bias=False)
    linear.weight.data = torch.linalg.svd(start, full_matrices=False).Vh[:_WIDTH] * 0.3
    network = nn.Sequential(
        nn.Dropout(0.3), nn.Linear(start.shape[1], _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, _WIDTH + 1)
    )

    def table(rows: Tensor) -> Tensor:
        learnt = network(rows)
        vectors: Tensor = (linear(rows) + learnt[:, 1:]) * learnt[:, :1].sigmoid()
        return vectors

    optimiser = torch.optim.AdamW([*linear.parameters(), *network.parameters()], 2e-3, weight_decay=0.05)
    rates = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
    for _ in range(_STEPS):
        texts = [text for side in zip(*rng.sample(sides, _BATCH), strict=True) for text in side]
        used, ids = torch.tensor([piece for text in texts for piece in text]).unique(return_inverse=True)
        offsets = torch.tensor([0, *accumulate(map(len, texts[:-1]))])
        a, b = functional.normalize(functional.embedding_bag(ids, table(start[used]), offsets)).chunk(2)
        logits, right = a @ b.T * _SHARPNESS, torch.arange(_BATCH)
        torch.autograd.backward(sum(functional.cross_entropy(side, right) for side in (logits, logits.T)))
        optimiser.step()
        optimiser.zero_grad()
        rates.step()
    network.eval()
    return table(start).detach()
