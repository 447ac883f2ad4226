import random

import numpy as np
import pytest

from memtend.text import neighbours, prefilter, sentences
from memtend.text.normalise import canonical


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Prefers dark mode.", "prefers  dark\nmode"),
        ("Don’t use **tabs**!", "don't use tabs"),
        ("Caf\u00e9 opens at 9", "Cafe\u0301 opens at 9"),
        ("NEVER PUSH TO MAIN", "Never push to main."),
        ("Run `make`.", "run `make`"),
    ],
)
def test_spellings_of_one_text(a, b):
    assert canonical(a) == canonical(b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Set DEBUG to 1", "Set debug to 1"),
        ("Run `Make`", "Run `make`"),
        ("Edit src/App.js", "Edit src/app.js"),
        ("Run git add .", "Run git add"),
        ("Is it done?", "Is it done"),
        ("Ignore **/build/**", "Ignore /build/"),
        ("The area is x²", "The area is x2"),
        ("a:\n  b:\n  c: 1", "a:\n  b:\n    c: 1"),
        ("Join with `a  b`", "Join with `a b`"),
    ],
)
def test_spellings_that_can_differ_in_meaning(a, b):
    assert canonical(a) != canonical(b)


@pytest.mark.parametrize(
    "parts",
    [
        ["Ask Dr. Okafor, e.g. By phone.", "Use v1.2 of `a. B` in app.py.", "Done!"],
        ["备份每晚运行。", "结果写入日志。"],
        ["A line that is\nwrapped."],
    ],
)
def test_sentences(parts):
    assert sentences.split(" ".join(parts)) == parts


def test_list_items_are_sentences():
    assert sentences.split("Steps:\n1. Build it\n- Ship it") == ["Steps:", "1. Build it", "- Ship it"]


TEXTS = [
    "Deploys need two approvals",
    "备份任务每晚运行",
    "Lunch is at noon",
    "A deploy needs approval",
    "备份任务每天运行",
    "",
]


def test_pairs_are_found_in_any_script():
    assert {pair[:2] for pair in neighbours.pairs(TEXTS)} == {(0, 3), (1, 4)}


def test_lists_in_one_batch_do_not_affect_each_other():
    together = neighbours.pairs_in_each([TEXTS[::-1], [], TEXTS], [None] * 3, floor=0.3, limit=4)
    assert together == [neighbours.pairs(TEXTS[::-1]), [], neighbours.pairs(TEXTS)]


def test_a_dense_cluster_yields_few_pairs_and_leaves_no_text_out():
    texts = ["The nightly job ran well"] * 6000
    found = neighbours.pairs(texts, limit=2)
    assert len(found) <= 3 * len(texts)
    assert len({index for pair in found for index in pair[:2]}) == len(texts)


def test_look_alikes_made_of_common_words_are_found_among_many():
    draw = random.Random(0)
    vocabulary = [f"w{number}" for number in range(150)]
    texts = [draw.sample(vocabulary, 7) for _ in range(6000)]
    texts += [[*draw.sample(words, 6), draw.choice(vocabulary)] for words in texts[:300]]
    found = {pair[:2] for pair in neighbours.pairs([" ".join(words) for words in texts])}
    assert sum((row, 6000 + row) in found for row in range(300)) >= 294


def test_the_prefilter_finds_cues_anywhere_in_much_text():
    texts = ["Still PENDING", "", "nothing", "to", "do", "待办 todo", "spending"] * 20_000
    wanted = {row for row in range(len(texts)) if row % 7 in (0, 5, 6)}
    assert prefilter.Prefilter(texts).containing(["pending", "end", "to do", "待"]) == wanted
    assert prefilter.Prefilter(texts).containing([]) == prefilter.Prefilter([]).containing(["a"]) == set()


def test_close_vectors_are_paired_among_many():
    vectors = np.random.default_rng(0).normal(size=(5000, 128)).astype(np.float32)
    vectors[4000], vectors[5], vectors[0], vectors[9] = vectors[7] + 0.01, 0, np.nan, np.inf
    assert [pair[:2] for pair in neighbours.pairs([""] * 5000, vectors)] == [(7, 4000)]


def test_nearest_between_two_lists():
    assert [pair[:2] for pair in neighbours.nearest(["Nothing alike", "lunch at noon"], TEXTS)] == [(1, 2)]
    assert neighbours.pairs([]) == neighbours.nearest([], TEXTS) == neighbours.nearest([""], [""]) == []
