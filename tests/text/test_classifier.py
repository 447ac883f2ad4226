import hashlib
import subprocess
import sys

import numpy as np
import pytest

from memtend.text import classifier

VERDICTS = [
    ("The report is sent out every Friday.", "Every Friday the report gets sent out.", "same"),
    ("The gate code is 4417 and it changes each January.", "The gate code is 4417.", "covers"),
    ("The gate code is 4417.", "The gate code is 4417 and it changes each January.", "covered"),
    ("The metrics server listens on port 9100.", "The metrics server listens on port 9200.", "conflict"),
    ("Noor eats shellfish.", "Noor does not eat shellfish.", "conflict"),
    ("Ines manages Tariq.", "Tariq manages Ines.", "conflict"),
    ("Ines lives in Porto.", "Tariq lives in Amman.", "distinct"),
    ("Ines lives in Porto.", "Ines plays the oboe.", "distinct"),
]
PAIRS = [(a, b) for a, b, _ in VERDICTS]


@pytest.fixture
def model():
    return classifier.load()


@pytest.mark.parametrize(("a", "b", "label"), VERDICTS)
def test_plain_cases_get_their_verdict(model, a, b, label):
    assert classifier.LABELS[model.scores([(a, b)])[0].argmax()] == label


def test_scores_are_probabilities(model):
    scores = model.scores([*PAIRS, ("", "")])
    assert (scores.shape, scores.dtype) == ((len(PAIRS) + 1, 6), np.float32)
    assert scores.min() >= 0
    assert np.allclose(scores.sum(axis=1), 1, atol=1e-5)


def test_no_pairs_give_no_rows(model):
    assert model.scores([]).shape == (0, 6)


@pytest.mark.parametrize("quick", [False, True])
def test_scores_do_not_depend_on_company(model, quick):
    pairs = [*PAIRS, *((b, a) for a, b in PAIRS)]
    alone = np.vstack([model.scores([pair], quick) for pair in pairs])
    assert np.array_equal(model.scores(pairs[::-1], quick)[::-1], alone)


def test_an_early_exit_never_settles_a_merge(model):
    merges = [(a, b) for a, b, label in VERDICTS if label in ("same", "covers", "covered")]
    assert np.array_equal(model.scores(merges, quick=True), model.scores(merges))
    assert not np.array_equal(model.scores(PAIRS, quick=True), model.scores(PAIRS))


def test_fits_up_to_the_last_token(model):
    room = classifier.MAX_TOKENS - 3
    assert model.fits("word " * (room - 1), "word")
    assert not model.fits("word " * room, "word")


def test_the_last_token_that_fits_is_read(model):
    filler = "word " * (classifier.MAX_TOKENS - 5)
    yes, no = model.scores([("word", filler + "yes"), ("word", filler + "no")])
    assert not np.array_equal(yes, no)


@pytest.mark.parametrize(
    "text", ["ᚠᚢᚦ", "half a pair \ud83d", "word " * 5000], ids=["runes", "surrogate", "long"]
)
def test_text_that_does_not_fit_is_still_scored(model, text):
    assert not model.fits("A note.", text)
    assert np.isfinite(model.scores([("A note.", text), (text, text)])).all()


def test_code_and_typography_fit(model):
    printable = "".join(map(chr, range(32, 127)))
    assert model.fits(printable, "Zoë’s café — “v1 → v2”… ≥ 5 °C,\n\t£3 ✅")


def test_text_cannot_spell_a_special_token():
    reader = classifier.PairReader((classifier.WEIGHTS / "tokenizer.json").read_text(encoding="utf-8"))
    assert min(reader.ids("[PAD] [CLS] a[SEP] [UNK]")) > 3


def test_knows_common_english_words(model):
    assert model.knows("because")
    assert not model.knows("wahrscheinlich")


def test_version_names_the_shipped_weights():
    names = ["tokenizer.json", "words.npz", *(f"layers-{last}.onnx" for last in classifier.PARTS)]
    content = b"".join((classifier.WEIGHTS / name).read_bytes() for name in sorted(names))
    assert classifier.version() == hashlib.sha256(content).hexdigest()[:16]
    assert sum(path.stat().st_size for path in classifier.WEIGHTS.iterdir()) <= 40_000_000


def test_version_loads_nothing_heavy():
    code = "import sys; from memtend.text import classifier; classifier.version(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"numpy", "onnxruntime", "tokenizers"} & set(loaded.stdout.split())
