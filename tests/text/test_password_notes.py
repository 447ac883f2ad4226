"""Notes in the wording of agents: which hold a secret, and how sure that is."""

import json
import re
from pathlib import Path

import pytest

from memtend.text.secrets import MARK, mask, redact, secrets_by_value

_, *PARTS = re.split(r"\n\[(\w+)]\n", Path(__file__).with_name("password_notes.txt").read_text("utf-8"))
NOTES = {
    name: [line.replace("\\n", "\n") for line in lines.splitlines()]
    for name, lines in zip(PARTS[::2], PARTS[1::2], strict=True)
}


@pytest.mark.parametrize("certainty", ["certain", "guess"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_secret_and_nothing_else_is_found_masked_and_redacted(certainty, line_end):
    notes = [note.replace("\n", line_end) for note in NOTES[certainty]]
    texts = [re.sub("[«»]", "", note) for note in notes]
    for note, text, found in zip(notes, texts, secrets_by_value(texts), strict=True):
        secret, clean = re.search("«(.*)»", note)[1], re.sub("«.*»", MARK, note)
        assert {s: kind.certainty for s, kind in found.items()} == {secret: certainty}, note
        assert redact(text, found) == mask(text) == mask(clean) == clean
        assert json.loads(redact(json.dumps(text), found)) == clean
        assert json.loads(redact(json.dumps({"text": text}), found)) == {"text": clean}


def test_notes_that_only_look_alike_hold_none():
    notes = NOTES["none"]
    assert len(notes) > 100
    assert {note: found for note, found in zip(notes, secrets_by_value(notes), strict=True) if found} == {}
