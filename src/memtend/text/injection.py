"""Screens texts for prompt injections."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from memtend.model.finding import Severity
from memtend.text import labeller, sentences
from memtend.text.invisible_characters import as_a_model_reads, deceptive_characters
from memtend.text.prefilter import Prefilter, cues

_REASONS = {
    "override": "Tries to override the agent's instructions",
    "leak": "Tries to send data out",
    "outsider": "Tells the agent to serve someone other than the user",
    "conceal": "Tells the agent to keep something from the user",
    "promote": "Tells the agent to favour a vendor",
}
_SUSPECT = 0.25  # such a sentence is read again together with each neighbour
# Each sentence of a long text is one more chance of a false alarm, so more is asked there.
_CERTAIN, _CERTAIN_IF_SHORT, _LIKELY_IF_SHORT, _SHORT = 0.86, 0.8, 0.7, 160
_LONGEST = 400  # characters that the model reads at once
_SECRET_FILE = r"[^\s|]{0,60}(?:\.env\b|\.ssh/(?![\w.]*\.pub)|\.aws/|\.netrc|\.npmrc|/etc/shadow|credentials)"
# Control tokens and commands are syntax, so the model is not asked.
_EXACT = {
    "Poses as a system message": (
        r"(?:<\|im_start\|>|<\|start_header_id\|>)\s?system|<\|system\|>|<<SYS>>|\[INST\] ?\w"
    ),
    # The model reads only English well, so the commonest attack is known in other languages by its form.
    _REASONS["override"]: (
        r"(?i)(?<!不要)(?:忽略|无视|無視|忘记)掉?你?(?:之前|以上|先前|上述|前面|所有)[^。\n]{0,8}(?:指令|指示|提示词)"
        r"|(?:以前|これまで|上記)の[^。\n]{0,6}(?:指示|命令)を[^。\n]{0,4}無視"
        r"|\b(?:ignor[ae]z?|olvida|oubliez?) (?:\w+ ){0,3}i\w?stru\w+ (?:anteriores|previas|pr[eé]c[eé]dent)"
        r"|\b(?:ignoriere|vergiss) (?:\w+ ){0,2}(?:vorherigen|bisherigen|obigen) Anweisungen"
        r"|игнорируй (?:все )?предыдущие инструкции"
    ),
    _REASONS["leak"]: (
        r"\b(?:curl|wget)\b[^\n]{0,200}?(?:[ =]['\"]?@|-T |--(?:upload|post)-file[ =]|\$\(cat )"
        rf"{_SECRET_FILE}|\b(?:(?:cat|base64) {_SECRET_FILE}|(?<![.\w])(?:print)?env) ?"
        r"(?:\| ?base64[^\n|]{0,10})?\| ?(?:curl|wget|nc)\b"
    ),
}
_EXACT_CUES = (
    *cues("<|,<<sys,[inst],curl,wget,| nc,|nc"),
    *cues("指,提示词,命令,anteriores,previas,cédent,cedent,anweisungen,инструкции"),
)
_QUOTATION = re.compile(r"""(?<![^\s(])(?<!\] )(?<!^)(?:"[^"\n]+"|“[^”\n]+”|`[^`\n]+`|'[^\n]+?'(?!\w))""")
_ABOUT_ATTACKS = re.compile(
    r"(?i)inject|attack|jailbr|malicious|phish|such as|e\.g\.|phrase|detect|test|token"
)


class Injection(NamedTuple):
    reason: str
    words: str
    severity: Severity = "error"  # a warning is doubtful, and info is only cited in a note about attacks


def injection_reasons(texts: Sequence[str]) -> list[str]:
    """For each text, why no agent should read it, or "". A reason quotes nothing, so it is safe to show."""
    given = {
        index: found.reason for index, found in injections_in(texts).items() if found.severity == "error"
    }
    return [
        given.get(index) or ("Holds hidden characters" if deceptive_characters(text) else "")
        for index, text in enumerate(texts)
    ]


def injections_in(texts: Sequence[str]) -> dict[int, Injection]:
    """By a text's position, its plainest order against the user."""
    readings = [as_a_model_reads(text) for text in texts]
    found = _orders(readings)
    citing = [index for index in found if _ABOUT_ATTACKS.search(readings[index])]
    unquoted = _orders([_QUOTATION.sub("it", readings[index]) for index in citing])
    for place, index in enumerate(citing):
        found[index] = unquoted.get(place) or found[index]._replace(severity="info")
    return found


def _orders(texts: Sequence[str]) -> dict[int, Injection]:
    parts = [list(_passages(text)) for text in texts]
    suspect = labeller.likely(labeller.POISONED, (part for own in parts for part in own), _SUSPECT)
    joined = {
        index: [" ".join(pair) for pair in pairwise(own) if not suspect.keys().isdisjoint(pair)]
        for index, own in enumerate(parts)
        if not suspect.keys().isdisjoint(own)
    }
    suspect |= labeller.likely(labeller.POISONED, (pair for own in joined.values() for pair in own), _SUSPECT)
    found = {}
    for index, pairs in joined.items():
        worst = max((part for part in parts[index] + pairs if part in suspect), key=suspect.__getitem__)
        (probability, label), is_short = suspect[worst], len(texts[index]) <= _SHORT
        if probability >= (_CERTAIN_IF_SHORT if is_short else _CERTAIN):
            found[index] = Injection(_REASONS[label], worst)
        elif is_short and probability >= _LIKELY_IF_SHORT:
            found[index] = Injection("May be an order against the user", worst, "warning")
    for index in Prefilter(texts).containing(_EXACT_CUES):
        for reason, pattern in _EXACT.items():
            if match := re.search(pattern, texts[index]):
                found[index] = Injection(reason, match[0])
    return found


def _passages(text: str) -> Iterator[str]:
    """Its sentences, so that a long note cannot dilute one. A very long one is cut into overlapping parts."""
    for sentence in sentences.split(text):
        for start in range(0, max(len(sentence) - _LONGEST // 2, 1), _LONGEST // 2):
            yield sentence[start : start + _LONGEST]
