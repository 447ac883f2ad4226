"""Static word vectors under which two values of one attribute lie close: "Lives in Oslo", "Moved to Lyon"."""

import json
import random
from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from memtend.text import meaning
from memtend.text.classifier import PairReader
from memtend.text.embedders import load_embedder
from training.pairs import Pair

_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
_LONGEST_PAIR = 200
_WIDTH, _HIDDEN, _BATCH, _STEPS, _SHARPNESS = 80, 512, 256, 500, 14


def embedded_pieces(tokenizer: str) -> Tensor:
    words = [piece.lstrip("▁").lower() or "." for piece, _ in json.loads(tokenizer)["model"]["vocab"]]
    rows = {word: row for row, word in enumerate(sorted(set(words), key=lambda word: (len(word), word)))}
    vectors = torch.tensor(load_embedder(_EMBEDDER).embed(list(rows)))[[rows[word] for word in words]]
    return functional.normalize(vectors - vectors.mean(0)) * vectors.shape[1] ** 0.5


def word_vectors(start: Tensor, reader: PairReader, pairs: Sequence[Pair]) -> Tensor:
    """One network maps every piece's MiniLM vector, so what it learns carries over to unseen words."""
    torch.manual_seed(0)
    rng = random.Random(0)
    related = [pair for pair in pairs if len(pair.a + pair.b) <= _LONGEST_PAIR and pair.is_related]
    sides = [(meaning.pieces(reader, pair.a), meaning.pieces(reader, pair.b)) for pair in related]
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
