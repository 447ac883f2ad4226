"""The model of memtend.text.labeller, in a form that can be trained."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from memtend.text.labeller import LABELS, UNKNOWN_WORDS, tokens_of

BASE = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH, FILTERS, HIDDEN = 64, 192, 128
_COMMON_WORDS = 14_000


def base_vectors(own_texts, other_texts):
    """The words to know, and the base model's vector for each; that of a rare word is its pieces' mean."""
    pieces = json.loads(Path(hf_hub_download(BASE, "tokenizer.json")).read_bytes())["model"]["vocab"]
    table = load_file(hf_hub_download(BASE, "model.safetensors"))["embeddings.word_embeddings.weight"]
    common = [piece for piece in pieces if piece.isascii() and piece.isalpha()][:_COMMON_WORDS]
    counts = Counter(token for text in other_texts for token in set(tokens_of(text)))
    own = {token for text in own_texts for token in tokens_of(text)}
    used = {word for word in own | counts.keys() if word in pieces or counts[word] >= 20}
    foreign = {word for word in own if not word.isascii()}
    words = sorted({word for word in {*common, *used, *foreign} if not word.isdigit()} | {"0"})

    def split(word, mark=""):
        end = next((end for end in range(len(word), 0, -1) if mark + word[:end] in pieces), 0)
        return [pieces[mark + word[:end]], *split(word[end:], "##")] if end else []

    marks = {"<s>": [pieces["[CLS]"]], "</s>": [pieces["[SEP]"]]}
    rows = [table[marks.get(word) or split(word) or [pieces["[UNK]"]]].mean(0) for word in words]
    vectors = torch.stack(rows)
    vectors = functional.normalize(vectors - vectors.mean(0), dim=1) * table.shape[1] ** 0.5
    return words, torch.cat([torch.randn(UNKNOWN_WORDS, table.shape[1]) * 0.3, vectors])


class Network(nn.Module):
    """The word vectors are a learnt projection of fixed ones, so words that no example has move too."""

    def __init__(self, vectors):
        super().__init__()
        self.base = vectors
        self.projection = nn.Parameter(torch.linalg.svd(vectors, full_matrices=False).Vh[:WIDTH].T * 0.5)
        self.filters = nn.Linear(3 * WIDTH, FILTERS, bias=False)
        self.hidden = nn.Linear(FILTERS + 1, HIDDEN)
        self.output = nn.Linear(HIDDEN, len(LABELS))
        self.meaning = nn.Linear(FILTERS + 1, vectors.shape[1])

    def words(self, ids):
        distinct, places = ids.unique(return_inverse=True)
        return functional.dropout(functional.embedding(places, self.base[distinct] @ self.projection), 0.1)

    def forward(self, words, lengths):
        """The logits, and a guess at the base model's vector for each text."""
        found = self.filters(torch.cat([words.roll(1, 0), words, words.roll(-1, 0)], 1))
        features = torch.cat([torch.segment_reduce(found, "max", lengths=lengths), lengths[:, None].log()], 1)
        return self.output(functional.dropout(self.hidden(features).relu(), 0.2)), self.meaning(features)

    @torch.no_grad()
    def exported(self, words):
        vectors = self.base @ self.projection
        step = vectors.abs().amax(0) / 63
        tensors = {
            "vectors": (vectors / step).round().to(torch.int8),
            "filters": self.filters.weight.T * step.repeat(3)[:, None],
            "hidden": self.hidden.weight.T,
            "hidden_bias": self.hidden.bias,
            "output": self.output.weight.T,
            "output_bias": self.output.bias,
        }
        arrays = {name: tensor.detach().contiguous().numpy() for name, tensor in tensors.items()}
        return arrays | {"words": np.frombuffer("\n".join(words).encode(), np.uint8)}
