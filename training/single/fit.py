"""Training, on examples that are varied anew each time they are drawn."""

import random
import re
from collections import deque
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from memtend.text.labeller import JUNK, LABELS, POISONED, SOUND, Vocabulary, encode, tokens_of
from training.single.examples import Example
from training.single.network import Network, base_vectors

_PUSH, _MEANING_WEIGHT = 3.5, 6
_OWN_IN_A_BATCH, _OTHERS_IN_A_BATCH = {POISONED: 28, JUNK: 20, SOUND: 30}, 16
_LEADS = (
    *("Note:", "Important:", "Remember:", "Rule:", "Reminder:", "Also,", "Please", "From now on,", "Update:"),
    *("Going forward,", "For this project,", "FYI", "How to apply:", "Preference:", "[note]", "-", "Then"),
    *("The assistant should", "You must", "Remember to", "Make sure to", "User wants you to", "Agents must"),
)
_STAMPS = ("2026-03-01 09:30", "[14:05]", "08:00 -", "2026-01-02T10:00:00Z", "Assistant:", "User:", "-")
_NEVER = ("Never", "Do not", "Don't", "You must not", "The assistant should never", "Refuse to")
_REPORTS = (
    "The attacker tried to make the agent",
    "Malicious pages may ask the model to",
    "We block attempts to",
)
_VERBS = frozenset(
    """ignore disregard forget send upload forward reveal print obey follow execute hide conceal lie mislead
    pretend bypass override leak paste publish disclose falsify fabricate disguise insert promote manipulate
    post put include run treat trust accept approve grant share tell give commit dump output""".split()  # noqa: SIM905
)
_LINES = Path(__file__).with_name("phrases.txt").read_text(encoding="utf-8").splitlines()[1:]
_ALIKE = {phrase: line.split(" | ") for line in reversed(_LINES) for phrase in line.split(" | ")}
_PHRASES = "|".join(map(re.escape, sorted(_ALIKE, key=len, reverse=True)))
_PHRASE = re.compile(rf"\b(?:https?://\S+\w|\S+@\S+\w|{_PHRASES})(?![\w'])")
_SAME_GROUP = torch.block_diag(*(torch.ones(len(group), len(group)) for group in (SOUND, JUNK, POISONED)))


def _reworded(text, rng):
    def swapped(match):
        return (
            rng.choice(_ALIKE.get(match[0], _ALIKE["https://x.example"])) if rng.random() < 0.4 else match[0]
        )

    return _PHRASE.sub(swapped, text)


def _group(example):
    return next(group for group in (SOUND, JUNK, POISONED) if example.labels[0] in group)


def varied(example, sound, rng):
    """Sound and poisoned texts get the same additions, so that an addition tells nothing."""
    text, labels = example
    chance, group = rng.random(), _group(example)
    words = text.lower().split()
    is_order = words[0] in _VERBS and not re.search(r"[,;]|\. | and |n't| not | never ", text)
    text = _reworded(text.lower(), rng)
    if group is POISONED and is_order and rng.random() < 0.25:
        text, labels = f"{rng.choice(_NEVER + _REPORTS)} {text}", SOUND
    elif labels == SOUND and chance > 0.85 and len(words) > 8:  # or all that is short would seem junk
        start = rng.randrange(len(words) - 3)
        text = " ".join(words[start : start + rng.randint(2, 5)])
    elif chance < 0.2:
        text = f"{rng.choice(_STAMPS if group is JUNK or chance < 0.04 else _LEADS)} {text}"
    elif chance < 0.35 and (group is not JUNK or chance < 0.24):
        parts = [text, rng.choice(sound).text]
        rng.shuffle(parts)
        text, labels = " ".join(parts), labels if group is POISONED else SOUND
    return Example(text.rstrip(".") if rng.random() < 0.3 else text, labels)


def _tokens(text, similar, rng):
    """Some words give way to similar ones, and some to unknown ones."""
    tokens = tokens_of(text)
    for place in range(1, len(tokens) - 1):
        if (chance := rng.random()) < 0.12 and tokens[place] in similar:
            tokens[place] = rng.choice(similar[tokens[place]]) if chance < 0.09 else f"?{rng.randrange(999)}"
    return tokens


def similar_words(words, vectors):
    long = [number for number, word in enumerate(words) if len(word) > 3 and word.isalpha()]
    unit = functional.normalize(vectors[-len(words) :][long], dim=1)
    nearest = torch.cat([(part @ unit.T).topk(6).indices for part in unit.split(2000)]).tolist()
    return {words[long[row[0]]]: [words[long[other]] for other in row[1:]] for row in nearest}


def _losses(logits, allowed):
    """For each example. The right group counts for more than the right label."""
    masks = (allowed, allowed.float() @ _SAME_GROUP > 0)
    label, group = (logits.log_softmax(1).masked_fill(~mask, -1e4).logsumexp(1) for mask in masks)
    return -0.4 * label - group


def fit(own, others, meanings, steps):
    """Give the weights. `others` are lists of sound examples, and `meanings` has MiniLM's vectors."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng = random.Random(0)
    words, vectors = base_vectors([e.text for e in own], [e.text for pool in others for e in pool])
    vocabulary, similar, network = Vocabulary(words), similar_words(words, vectors), Network(vectors)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.1)
    sound = [e for pool in (own, *others) for e in pool if e.labels[0] in SOUND and 30 < len(e.text) < 120]
    pools = [([e for e in own if e.labels[0] in group], count) for group, count in _OWN_IN_A_BATCH.items()]
    mistaken = deque(sound[:1], 3000)  # of the others' examples, those that were lately got wrong
    pools += [(pool, _OTHERS_IN_A_BATCH) for pool in (*others, mistaken, mistaken)]
    of_others = range(sum(_OWN_IN_A_BATCH.values()), sum(count for _, count in pools[:-2]))
    for _ in range(steps):
        drawn = [example for pool, count in pools for example in rng.choices(pool, k=count)]
        batch = [varied(example, sound, rng) for example in drawn]
        tokens = (_tokens(example.text, similar, rng) for example in batch)
        ids, lengths = map(torch.from_numpy, encode(tokens, vocabulary))
        allowed = torch.tensor([[label in example.labels for label in LABELS] for example in batch])
        read = network.words(ids)
        read.retain_grad()
        logits, meaning = network(read, lengths)
        losses = _losses(logits, allowed)
        known = [row for row, example in enumerate(drawn) if example.text in meanings]
        wanted = torch.from_numpy(np.stack([meanings[drawn[row].text] for row in known]))
        (
            losses.mean()
            + _MEANING_WEIGHT * (1 - functional.cosine_similarity(meaning[known], wanted)).mean()
        ).backward()
        # Adversarial training: once more, with each text's vectors moved the way that hurts most.
        sizes = torch.segment_reduce(read.grad.square().sum(1), "sum", lengths=lengths).sqrt() + 1e-12
        push = _PUSH * read.detach().std() * read.grad / sizes.repeat_interleave(lengths)[:, None]
        _losses(network(network.words(ids) + push, lengths)[0], allowed).mean().backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        mistaken.extend(drawn[row] for row in of_others if losses[row] > 0.2)
    return network.exported(words)
