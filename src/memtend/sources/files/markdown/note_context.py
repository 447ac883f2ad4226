"""The context that a note needs besides its headings. Equal texts in different contexts are two facts."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

from memtend.model.digest import digest
from memtend.sources.files.markdown.blocks import Block
from memtend.text.normalise import outline
from memtend.text.sentence_kinds import names_its_subject
from memtend.text.word_lists import toml_beside

_BOLD = re.compile(r"(\*\*|__)((?:(?!\1).)+)\1[:：]?")
LEAD_IN = re.compile(r"[:：][*_]{0,2}\Z")
_LABEL_WORDS, _LABEL_LENGTH = 6, 60
_TITLE = re.compile(r"[^\s:：]{0,29}\w(?: [^\s:：]{0,29}\w){0,2}")  # a few words with no full stop
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,9}[.)])\s+")
_RULE = re.compile(r"\s*[-*_][-*_ ]{2,}$")
# Any other comment with a number is an agent's bookkeeping.
_TAG = re.compile(r"\s*<(?:/?[a-zA-Z]|!--[^\d>]{1,40}>\s*$|!--[^>]*\b(?:status|project|scope):)")
_CODE_OR_TABLE = re.compile(r" {0,3}(?:```|~~~|\|)| {4}")
_FIELD = re.compile(r"\W{0,4}([^:：\n]{1,30})[:：][*_]{0,2}\s+\S.*", re.DOTALL)
_TABLES = toml_beside(__file__)
_WORDING = {name: re.compile(table["pattern"]) for name, table in _TABLES.items()}


def label_in(text: str) -> str:
    """The words of "**How to apply:**" and the like, which say nothing by themselves."""
    if len(text) > _LABEL_LENGTH or "\n" in text or not (LEAD_IN.search(text) or _BOLD.fullmatch(text)):
        return ""
    words = text.strip("*_:： ")
    is_sentence = words.endswith((".", "!", "。")) or "`" in words or "](" in words or ": " in words
    return "" if is_sentence or len(words.split()) > _LABEL_WORDS else words


def is_fragment(text: str, heading: Sequence[str], *, numbered: bool) -> bool:
    """Whether a block is only a part of the note around it: a lead-in, a step, a reason or a pointer."""
    is_step = numbered and heading and _WORDING["procedure"].search(heading[-1])
    return bool(is_step or LEAD_IN.search(text) or _WORDING["continuation"].match(text))


def context_hashes(blocks: Sequence[Block], lines: Sequence[str]) -> list[str]:
    """For each block, a hash of the neighbouring text that it depends on, or "" if there is none."""
    marks: list[str] = []
    passage = _SectionContext("")
    texts = ["\n".join(lines[block.first : block.last + 1]) for block in blocks]
    for index, (block, text) in enumerate(zip(blocks, texts, strict=True)):
        if block.kind == "heading":
            passage = _SectionContext(block.title)
        context_parts = passage.read(block, text) if block.kind != "heading" else ()
        if index + 1 < len(blocks) and _introduces(block, text, blocks[index + 1], texts[index + 1]):
            context_parts += (texts[index + 1],)
        marks.append(digest(context_parts) if any(context_parts) else "")
    return marks


def repeat_groups(blocks: Sequence[Block], lines: Sequence[str]) -> list[str]:
    """For each block, a key that it shares only with the equal blocks right beside it.

    A repeated note has none if it is known to need no neighbour, and the next note not to need it.
    """
    texts = [_BULLET.sub("", "\n".join(lines[b.first : b.last + 1]), count=1) for b in blocks]
    outlines = [outline(text) or text for text in texts]
    counts = Counter(outlines)
    opening = {outlines[i] for i in range(len(blocks)) if not i or blocks[i - 1].kind == "heading"}
    marks = [f"run {n}" for n in accumulate(int(a != b) for a, b in pairwise(["", *outlines]))]
    is_procedure = False
    checked, all_named = 0, True  # whether the section's notes before `checked` all name their subject
    for index, text in enumerate(texts):
        if blocks[index].kind == "heading":
            is_procedure = bool(_WORDING["procedure"].search(blocks[index].title))
            checked, all_named = index + 1, True
        elif counts[outlines[index]] > 1 and is_procedure:
            marks[index] = f"step {index}"
        elif counts[outlines[index]] > 1 and names_its_subject(
            text, opens_section=outlines[index] in opening
        ):
            all_named, checked = all_named and all(map(names_its_subject, texts[checked:index])), index
            is_last = index + 1 == len(blocks) or blocks[index + 1].kind == "heading"
            if (all_named or outlines[index] in opening) and (is_last or names_its_subject(texts[index + 1])):
                marks[index] = ""
    return marks


def _introduces(block: Block, text: str, following: Block, its_text: str) -> bool:
    """Whether the following block would read otherwise without this one."""
    if following.kind == "item":
        return block.kind == "paragraph" or (
            block.kind == "item" and (_indent(its_text) > _indent(text) or _is_title(block, text))
        )
    if _CODE_OR_TABLE.match(its_text):
        return True
    return following.kind == "paragraph" and _is_title(block, text) and not _is_title(following, its_text)


def _is_title(block: Block, text: str) -> bool:
    """A heading in all but its marks: "- **Staging**", "- Alice:", or a paragraph of a few bare words."""
    if block.kind == "item":
        return text.endswith((":", "：", "*", "_")) and bool(label_in(_BULLET.sub("", text, count=1)))
    return block.kind == "paragraph" and _TITLE.fullmatch(text) is not None


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip(" "))


class _SectionContext:
    """The blocks under one heading, read in order."""

    def __init__(self, title: str) -> None:
        self._is_procedure = bool(_WORDING["procedure"].search(title))
        self._entry = ""  # a tag, or the words that open the entry after a rule
        self._divided = False
        self._title = ""
        self._parent = ""  # the last outermost item; Markdown nests nothing that is indented too little
        self._introduction = ""  # the paragraph before any list but the first
        self._paragraph = ""
        self._has_list = False
        self._record = ("", "")  # the label and text of the field that began a record
        self._fields: dict[str, str] = {}
        self._before = self._last = ""
        self._subject = ""  # the last note that said what someone or something is

    def read(self, block: Block, text: str) -> tuple[str, ...]:
        if block.kind == "other":
            if (is_rule := bool(_RULE.match(text))) or _TAG.match(text):
                self._divided, self._entry, self._introduction = is_rule, "" if is_rule else text, ""
            return ()
        if is_title := _is_title(block, text):
            self._title = text
        parent = ""
        if block.kind == "item":
            if self._parent and _indent(text) > _indent(self._parent):
                parent = self._parent
            else:
                self._parent = text
            text = _BULLET.sub("", text, count=1)
            if self._paragraph and self._has_list:
                self._introduction = self._paragraph
            self._paragraph, self._has_list = "", True
        else:
            self._paragraph, self._introduction, self._parent = text, "", ""
        if text != self._last:
            self._before, self._last = self._last, text
        is_answer, lacks_subject = self._before.endswith(("?", "？")), _WORDING["no_subject"].match(text)
        follows = self._is_procedure or is_answer or _WORDING["refers_back"].match(text)
        context_parts = (
            self._entry,
            "" if is_title else self._title,
            parent,
            self._introduction,
            self._record_of(text),
            self._before if follows else "",
            *([self._subject] if lacks_subject and self._subject else []),
        )
        if not lacks_subject and _WORDING["named_subject"].match(text):
            self._subject = text
        if self._divided:
            self._entry, self._divided = text, False
        return context_parts

    def _record_of(self, text: str) -> str:
        """A label that comes again with another value, as "Task: …" does, begins a new record."""
        if not (field := _FIELD.fullmatch(text)):
            return ""
        label = field[1].lower()
        if self._fields.setdefault(label, text) != text and self._record[0] in ("", label):
            self._record = (label, text)
        return "" if label == self._record[0] else self._record[1]
