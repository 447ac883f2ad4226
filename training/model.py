"""DeBERTa-v3 cut down for two texts of a paragraph at most, on a CPU."""

import math
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from memtend.text.classifier import LABELS, MARKS, PARTS

BASE = "cross-encoder/nli-deberta-v3-xsmall"
WIDTH, HEADS, HEAD_WIDTH, EPSILON = 384, 6, 64, 1e-7
ATTENTION_SCALE = (3 * HEAD_WIDTH) ** -0.5
FROZEN_LAYERS = 1
_BASE_NAMES = {
    "query": "attention.self.query_proj",
    "key": "attention.self.key_proj",
    "value": "attention.self.value_proj",
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "down_norm": "output.LayerNorm",
}
# Each verdict starts as a blend of the base's contradiction, entailment and neutral.
_FROM_INFERENCE = ((0, 1, 0), (0, 0.9, 0.1), (0, 0.2, 0.8), (1, 0, 0), (0, 0, 0.8), (0.6, 0, 0.4))


def base_file(name: str) -> Path:
    return Path(hf_hub_download(BASE, name))


def position_rows(length: int) -> Tensor:
    """The rows of DeBERTa's position table for the distances -length to length."""
    distance = torch.arange(-length, length + 1)
    # Far distances share rows, since each row is stored projected for every layer.
    distance = torch.where(distance.abs() <= 32, distance, (distance / 16).round().long() * 16)
    far = torch.ceil(torch.log(distance.abs().clamp(min=1) / 128) / math.log(511 / 128) * 127) + 128
    return torch.where(distance.abs() <= 128, distance, far.long() * distance.sign()) + 256


def split_heads(states: Tensor) -> Tensor:
    return torch.unflatten(states, -1, (HEADS, HEAD_WIDTH)).transpose(-2, -3)


def _by_position(by_distance: Tensor, length: int) -> Tensor:
    """Turns scores [i, length + j - i] into [i, j] by reshaping, far cheaper than a gather."""
    rows = by_distance.shape[-2]
    shifted = by_distance.flatten(-2)[..., length : length + rows * 2 * length]
    padded = functional.pad(shifted, (0, rows * 2 * length - shifted.shape[-1]))
    return torch.unflatten(padded, -1, (rows, 2 * length))[..., :length]


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.marks = nn.Parameter(torch.zeros(MARKS, WIDTH))
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key = nn.Linear(WIDTH, WIDTH)
        self.value = nn.Linear(WIDTH, WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.mix_norm = nn.LayerNorm(WIDTH, EPSILON)
        self.up = nn.Linear(WIDTH, 4 * WIDTH)
        self.down = nn.Linear(4 * WIDTH, WIDTH)
        self.down_norm = nn.LayerNorm(WIDTH, EPSILON)

    def forward(
        self, states: Tensor, marks: Tensor, padding: Tensor, positions: Tensor, last: bool
    ) -> Tensor:
        length = states.shape[1]
        states = states + functional.embedding(marks, self.marks)
        # Only the first token of the last layer is ever read.
        asking = states[:, :1] if last else states
        query = split_heads(self.query(asking))
        key = split_heads(self.key(states))
        to_position = query @ split_heads(self.key(positions.flip(0))).mT
        from_position = key @ split_heads(self.query(positions)).mT
        scores = (
            query @ key.mT
            + _by_position(to_position, length)
            + _by_position(from_position, length).mT[:, :, : asking.shape[1]]
        )
        weights = (scores * ATTENTION_SCALE + padding[:, None, None]).softmax(-1)
        attended = (weights @ split_heads(self.value(states))).transpose(1, 2).flatten(2)
        mixed = self.mix_norm(asking + self.mix(attended))
        result: Tensor = self.down_norm(mixed + self.down(functional.gelu(self.up(mixed))))
        return result


class EarlyExit(nn.Module):
    """A verdict from the layers so far, which spares plain cases the rest."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Linear(WIDTH, WIDTH)
        self.pooler = nn.Linear(WIDTH, WIDTH)
        self.verdict = nn.Linear(WIDTH, len(LABELS))

    def forward(self, states: Tensor, padding: Tensor) -> Tensor:
        strongest = (self.features(states) + padding[..., None]).amax(1)
        logits: Tensor = self.verdict(functional.gelu(self.pooler(strongest)))
        return logits


class PairModel(nn.Module):
    """Starts from the base's weights. `pieces` are the base's ids of the kept vocabulary."""

    def __init__(self, pieces: list[int]) -> None:
        super().__init__()
        base = load_file(base_file("model.safetensors"))

        def part(prefix: str) -> dict[str, Tensor]:
            return {name: base[f"{prefix}.{name}"] for name in ("weight", "bias")}

        def normed(table: Tensor, prefix: str) -> Tensor:
            norm = part(f"deberta.{prefix}.LayerNorm")
            return functional.layer_norm(table, (WIDTH,), norm["weight"], norm["bias"], EPSILON)

        self.words = normed(base["deberta.embeddings.word_embeddings.weight"][pieces], "embeddings")
        self.positions = normed(base["deberta.encoder.rel_embeddings.weight"], "encoder")
        self.layers = nn.ModuleList(Layer() for _ in range(PARTS[-1]))
        for number, layer in enumerate(self.layers):
            for ours, theirs in _BASE_NAMES.items():
                weights = part(f"deberta.encoder.layer.{number}.{theirs}")
                layer.get_submodule(ours).load_state_dict(weights)
        self.layers[:FROZEN_LAYERS].requires_grad_(False)
        self.exits = nn.ModuleList(EarlyExit() for _ in PARTS[:-1])
        self.pooler = nn.Linear(WIDTH, WIDTH)
        self.pooler.load_state_dict(part("pooler.dense"))
        self.verdict = nn.Linear(WIDTH, len(LABELS))
        blend = 0.6 * torch.tensor(_FROM_INFERENCE)
        self.verdict.load_state_dict({k: blend @ v for k, v in part("classifier").items()})

    def forward(self, tokens: Tensor, marks: Tensor) -> list[Tensor]:
        """The logits of each early exit, then of the whole model. Token 0 is padding."""
        padding = (tokens == 0) * -1e4
        positions = self.positions[position_rows(tokens.shape[1])]
        states, early = self.words[tokens], list[Tensor]()
        for depth, layer in enumerate(self.layers, 1):
            states = layer(states, marks, padding, positions, depth == len(self.layers))
            if depth in PARTS[:-1]:
                early.append(self.exits[len(early)](states, padding))
        return [*early, self.verdict(functional.gelu(self.pooler(states[:, 0])))]
