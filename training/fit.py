"""The training loop."""

import logging
import random
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from memtend.text.classifier import LABELS, PARTS, PairReader
from training.model import PairModel
from training.pairs import MERGING, Pair

log = logging.getLogger(__name__)

Example = tuple[Tensor, Tensor, Pair]

_TOKENS_A_PASS, _PASSES_A_STEP = 400, 3
_EXIT_WEIGHT = 0.5
_NO_MERGE_WEIGHT = 1.3
_WARM_UP = 30
_HAS_BFLOAT16 = torch.backends.cpu.get_cpu_capability() == "AVX512"


def _passes(pairs: Sequence[Pair], reader: PairReader) -> Iterator[list[Example]]:
    """Groups of like length, so that little is padding."""
    examples = []
    for pair in pairs:
        tokens, marks = reader.read(pair.a, pair.b)
        examples.append((torch.tensor(tokens), torch.tensor(marks), pair))
    group: list[Example] = []
    for example in sorted(examples, key=lambda example: len(example[0])):
        if group and (len(group) + 0.5) * len(example[0]) > _TOKENS_A_PASS:
            yield group
            group = []
        group.append(example)
    yield group


def _summed_losses(model: PairModel, group: list[Example]) -> Tensor:
    """How unlikely the model finds the verdicts that may be right, and how far each exit differs."""
    tokens = pad_sequence([example[0] for example in group], batch_first=True)
    marks = pad_sequence([example[1] for example in group], batch_first=True)
    pairs = [example[2] for example in group]
    allowed = torch.tensor([[label in pair.labels for label in LABELS] for pair in pairs])
    weights = torch.tensor([1 if pair.labels[0] in MERGING else _NO_MERGE_WEIGHT for pair in pairs])
    *early, final = (logits.float().log_softmax(-1) for logits in model(tokens, marks))
    wrong = -(final.masked_fill(~allowed, -1e4).logsumexp(-1) * weights).sum()
    apart = (functional.kl_div(guess, final.detach(), reduction="sum", log_target=True) for guess in early)
    return torch.stack((wrong, *apart))


def _optimiser(model: PairModel, rate: float) -> torch.optim.Optimizer:
    """Parts that start from nothing learn faster than those that come from the base."""
    speeds: dict[int, list[Tensor]] = {1: [], 8: [], 40: []}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            new = name.startswith(("exits", "verdict"))
            speeds[40 if name.endswith("marks") else 8 if new else 1].append(parameter)
    groups = [{"params": parameters, "lr": rate * speed} for speed, parameters in speeds.items()]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, fused=True)


def fit(model: PairModel, reader: PairReader, pairs: Sequence[Pair], rate: float) -> Iterator[int]:
    """Reads the pairs once, at a rate that warms up, holds and falls to 0. Yields after each step."""
    passes = list(_passes(pairs, reader))
    random.Random(0).shuffle(passes)
    stride = len(passes) // _PASSES_A_STEP
    log.info("%d pairs, enough for %d steps", len(pairs), stride)
    optimiser = _optimiser(model, rate)
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda n: min((n + 1) / _WARM_UP, 1, 1.5 * (1 - n / stride))
    )
    recent = torch.zeros(len(PARTS))
    for step in range(stride):
        groups = passes[step::stride][:_PASSES_A_STEP]
        count = sum(len(group) for group in groups)
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            losses = torch.stack([_summed_losses(model, group) for group in groups]).sum(0) / count
        torch.autograd.backward(losses[0] + _EXIT_WEIGHT * losses[1:].sum())
        recent += losses.detach()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        optimiser.step()
        optimiser.zero_grad()
        rates.step()
        if (step + 1) % 50 == 0:
            log.info("step %d: loss of the model, then of its exits: %s", step + 1, recent / 50)
            recent.zero_()
        yield step + 1
