"""Finds personal data in text. The validators are imported only when a candidate is seen."""

import re
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import NamedTuple

from memtend.model.memory import Memory
from memtend.text.prefilter import Prefilter
from memtend.text.word_lists import word_lists

CONTACT_DETAILS = ("email address", "phone number", "home address", "date of birth")

_LISTS = word_lists(__file__)
_DIGITS = b"0123456789"
_REACH = 50  # characters before a value in which its label may stand
# A label, and the modules of python-stdnum that know its numbers. Those with no checksum have none.
_ID_LABELS = {
    r"ssn|ss#|social security|itin|social(?= is)": "us.ssn us.itin fr.nir",
    r"sin|social insurance": "ca.sin",
    r"nhs": "gb.nhs",
    r"dni|nie|nif": "es.dni es.nie pt.nif ar.dni",
    r"cpf": "br.cpf",
    r"curp": "mx.curp",
    r"rut": "cl.rut",
    r"bsn|burgerservicenummer": "nl.bsn",
    r"pesel": "pl.pesel",
    r"aadhaa?r|pan": "in_.aadhaar in_.pan",
    r"codice fiscale|fiscal code": "it.codicefiscale",
    r"steuer-?id\w*|idnr": "de.idnr",
    r"nir|insee|sécurité sociale": "fr.nir",
    r"personnummer|fødselsnummer|cpr|hetu|henkilötunnus": "se.personnummer no.fodselsnummer dk.cpr fi.hetu",
    r"tfn|tax file": "au.tfn",
    r"ppsn?": "ie.pps",
    r"ahv|avs": "ch.ssn",
    r"身份证号?码?|resident id": "cn.ric",
    r"passport|national insurance|ni(?= n)|nino|nric|driv(?:er'?s?|ing) licen[cs]e|national id\w*": "",
}
_ID_LABELS[r"tax(?:payer)? id\w*|(?:id|identity|personal) (?:card|number)"] = " ".join(_ID_LABELS.values())
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
_DATE = (
    rf"{_YEAR}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:{_YEAR}|\d\d)"
    rf"|(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY}),? {_YEAR}"
)
_NO_PHONE = (
    rf"^(?:{_DATE})\b(?![-.]\d)|^\d+(?:\.\d{{1,3}}){{3}}$|^\d+\.\d+$|^1\d{{9}}$"  # IP addresses, times
)
_NOBODYS_DOMAIN = (
    r"\b(?:example\.|test\.|noreply\.|gserviceaccount|(?:local|internal|test|invalid|png|service)$)"
)
_BIRTH = ("born", "dob", "d.o.b", "birth", "geboren")


def _said(label: str, before: str) -> bool:
    return re.search(rf"(?<![a-z])(?:{label})(?![a-z])", before) is not None


def _has_word(listed: str, before: str, last: int = _REACH) -> bool:
    return not _LISTS[listed].isdisjoint(re.findall(r"e\.g|[a-z]+", before)[-last:])


def _is_valid(module: str, value: str) -> bool:
    return bool(import_module(f"stdnum.{module}").is_valid(value))


def _is_card(value: str, before: str) -> bool:
    digits = re.sub(r"\D", "", value)
    if len(set(digits)) <= 4 or digits in _LISTS["test_cards"]:
        return False
    labelled = _has_word("cards", before)
    grouped = value != digits and not _has_word("other_numbers", before, 3)
    return (labelled or grouped) and _is_valid("luhn", digits)


def _is_national_id(value: str, before: str) -> bool:
    if not 6 <= sum(map(str.isdigit, value)) + 2 * value[0].isalpha() <= 20 or re.fullmatch(_DATE, value):
        return False
    for label, modules in _ID_LABELS.items():
        if not modules and re.search(rf"\b(?:{label})(?:\W+(?:number|no|nr|is|was|card))*\W*$", before):
            return True
        if _said(label, before) and any(_is_valid(module, value) for module in modules.split()):
            return True
    return False


def _is_email(value: str, before: str) -> bool:
    mailbox, domain = value.lower().split("@")
    return not (
        _has_word("roles", mailbox)
        or re.search(_NOBODYS_DOMAIN, domain)
        or _said(r"--author|user\.email|\w+-by:|author:|git_\w+|ssh|scp|rsync|sftp", before)
    )


def _is_phone(value: str, before: str) -> bool:
    labelled = _has_word("phones", before) or _said(r"(?:\w+'s|his|her|my|their) number", before)
    is_written_so = re.fullmatch(r"\+.*|\(\d{3}\) ?\d{3}-\d{4}|\d{3}-\d{3}-\d{4}", value)
    is_other = _has_word("organisations", before, 4) or _has_word("other_numbers", before, 2)
    if not (labelled or is_written_so) or is_other or re.search(_NO_PHONE, value):
        return False
    import phonenumbers

    try:  # with a leading 0 its country is unknown, and Germany allows most lengths
        number = phonenumbers.parse(value, "DE" if value[0] == "0" or value[:2] == "(0" else "US")
    except phonenumbers.NumberParseException:
        return False
    is_free = phonenumbers.number_type(number) == phonenumbers.PhoneNumberType.TOLL_FREE
    is_possible = phonenumbers.is_possible_number(number) and (labelled or " " in value)
    return not is_free and (is_possible or phonenumbers.is_valid_number(number))


def _is_home(value: str, before: str) -> bool:
    return _has_word("homes", before) and not _has_word("organisations", before)


class _Kind(NamedTuple):
    name: str
    pattern: str
    accepts: Callable[[str, str], bool]  # the value, and the lowered text before it


_START, _END = r"(?<![A-Za-z0-9_/+@.-])", r"(?![A-Za-z0-9_@]|[./-]\d)"
# Of two that overlap, the earlier kind wins.
_KINDS = (
    _Kind(
        "IBAN",
        r"[A-Z]{2}\d\d(?:[A-Z\d]{11,30}|(?: [A-Z\d]{4}){2,7}(?: [A-Z\d]{1,3})?)"
        r"(?<! [A-Z]{3})(?<! [A-Z]{4})",  # "BIC" or "SEPA" after it is no part of it
        lambda value, _: _is_valid("iban", value),
    ),
    _Kind("card number", r"[2-6]\d{3}(?:\d{10,15}|([ -])\d{4}\1\d{4}\1\d{4}|[ -]\d{6}[ -]\d{4,5})", _is_card),
    _Kind(
        "national id",
        r"[A-Z]{2}(?: \d\d){3} [A-D]|[A-Z]{0,6}-?\d[A-Z\d]*+(?:[ .+-]\d[A-Z\d]*+){0,6}(?:-[A-Z])?",
        _is_national_id,
    ),
    _Kind("email address", r"(?<!:/)[\w.+-]{1,64}@(?:[A-Za-z][\w-]*\.)+[A-Za-z]{2,}(?!:\S)", _is_email),
    # The label is part of the value, since the same date may also be a timestamp or a log's name.
    _Kind(
        "date of birth",
        rf"(?i:(?:date.of.)?(?:{'|'.join(map(re.escape, _BIRTH))})(?:.?da(?:te|y))?\b"
        rf"[^\d\n.]{{0,24}}?\.?\W{{0,4}}(?:{_DATE}))",
        lambda *_: True,
    ),
    _Kind("phone number", r"(?=(?:[ ().+-]{0,2}\d){9})\+?\(?\d++(?:[ ().-]{1,2}\d++){0,5}", _is_phone),
    _Kind(
        "home address",
        r"(?:\d{1,5}[A-Za-z]?,? (?:(?:[A-Z][\w'.]*|\d+(?:st|nd|rd|th)) ){1,3}"
        rf"(?:{'|'.join(sorted(_LISTS['streets']))})"
        r"|[A-ZÄÖÜ]\w+(?:stra(?:ße|sse|at)|weg|gasse|allee|gatan|gracht) \d{1,4}[a-z]?"
        r"|(?:\d{1,4},? [Rr]ue|Calle|Rua|Via|Avenida)(?: (?:d\w{1,2}|l[ae]s?))* [A-ZÉ][\w-]+(?:,? \d{1,4})?)"
        r"(?:,? (?:Apt|Flat|Unit)\.? \w+)?"
        r"(?:,(?: [A-Z][a-z]+){1,2},? (?:[A-Z]{2} \d{5}|[A-Z]{1,2}\d\w? \d[A-Z]{2}))?",
        _is_home,
    ),
)


def may_hold_personal_data(texts: Sequence[str]) -> set[int]:
    """The positions of the texts that are worth `personal_data_in`."""
    prefilter = Prefilter(texts)
    cued = prefilter.containing([*_BIRTH, *sorted(_LISTS["homes"])]) & prefilter.with_run(_DIGITS, 1)
    return (
        cued
        | prefilter.with_run(_DIGITS, 6)
        | prefilter.with_run(_DIGITS + b" ().-", 9)
        | prefilter.containing("@")
    )


def personal_data_in(memory: Memory) -> dict[str, str]:
    """Each value with its kind. Contact details in tags and metadata say whose it is, and do not count."""
    prose = (memory.text, memory.context)
    return {
        value: kind
        for text in memory.strings()
        for value, kind in _values(text)
        if kind not in CONTACT_DETAILS or text in prose
    }


def _values(text: str) -> Iterator[tuple[str, str]]:
    taken: set[int] = set()
    for kind in _KINDS:
        for match in re.finditer(f"{_START}(?:{kind.pattern}){_END}", text):
            near = text[max(match.start() - _REACH, 0) : match.start()]
            before = re.split(r"[.!?;] (?=[A-Z][a-z])", near)[-1].lower()
            is_real = match.start() not in taken and not _has_word("made_up", before, 5)
            if is_real and kind.accepts(match[0], before):
                taken.update(range(*match.span()))
                yield match[0], kind.name
