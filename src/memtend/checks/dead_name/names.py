"""The names of code that a text mentions, each with how to find its use and its definition."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memtend.checks.shared.code_claims.mentions import mentions_in
from memtend.checks.shared.code_claims.texts import MemoryText
from memtend.repository.code import Needle, is_code, whole
from memtend.repository.codebase import Codebase

# Not a part of a path, a glob or a placeholder.
_WORD = re.compile(
    r"(?<![\w\\<{-])(?:--[a-z][a-z\d-]+|X(?:-[A-Z]\w*)++|[A-Za-z_]\w{2,}+(?:-\w+)*+)(?<![_-])(?!\*[^*])",
    re.ASCII,
)
_CODE_SHAPE = re.compile(r"[a-z\d][A-Z]|_|^--|^X-[A-Z]")
_TYPE_NAME = re.compile(r"\b[A-Z][a-z\d]+[A-Z]\w+")
_MEMBER = re.compile(r"(?<![\w/])([A-Z]\w+)(?:\.|::|#)([A-Za-z_]\w{2,})")
_IN_FILE = re.compile(r"(?:\(\))?`? (?:\w+ ){0,2}(?:\(|in |from )`?([\w./+-]{1,200}\w)")
_SPAN = re.compile(r"(?<!`)`([^`\n]{3,120})`")
_ROUTE = re.compile(r"(?:\b(?:GET|POST|PUT|PATCH|DELETE) `?|`(?=/api/))(/[a-z][\w/{}:<>\[\]-]*+)(?!\.\w)")
_COMMAND_LINE = re.compile(r"(?!(?:git|gh|docker|npm|cargo|go) )[a-z][\w-]* ([a-z][\w-]+)")
# How a task is run, how it is defined, and where.
_TASKS = (
    (
        re.compile(r"\b(?:(?:npm|bun) run|(?:pnpm|yarn)(?: run)?) ([a-z][\w:-]*\w)"),
        r'"{}"\s*:',
        r"(?:^|/)package\.json$",
    ),
    (
        re.compile(r"\b(?:make|just) ([a-z][\w-]*\w)"),
        r"^(?:[\w-]+ +)*@?{}(?: [^:=\n]*)?:(?!=)",
        r"(?i)(?:make|just)file$|\.mk$",
    ),
)
_IMPORT = re.compile(r"""import (?:type )?\{([\w\s,]+)\} from ["'](?:[@~]|\.\.?)/([\w./-]+)["']""")
_STARTS_COMMAND = re.compile(r"(?:`|\n[ \t]*|\$ |&& )\Z")
_ELSEWHERE = re.compile(r"\bcd [~/.]| -[Cf] |--prefix|--if-present")
# Included files and pattern rules define targets that cannot be seen.
_OPEN_ENDED = re.compile(rb"(?m)^(?:-?include |import |mod |[^\s#:=]*[%$][^\n:=]*:(?!=))")
_TYPE = r"\b(?:class|struct|enum|trait|type|interface|protocol|module|record|object|model)\s+"
# A library's name is only used, and a memory about it stays true when the last use goes.
_DEFINITION = (
    rf"(?:{_TYPE}|\b(?:def|function\*?|fn|func|fun|mod|const|let|var|val|static|(?i:table|exists))\s+)"
    r"(?:mut |self\.|\([^)]*\) )?{0}"
    # a field, an assignment, a key, or a method with its body
    r"|^[ \t]*+(?:[\w@<>\[\]?]++ )*(?:self\.|this\.)?{0}[?!]?[ \t]*"
    r"(?::(?!:)|=(?!=)|\(.*\)[^;\n]*\s*\{{)"
    # a field of Go or SQL, or a member of an enum
    r"|^[ \t]++(?:case {0}|{0} ++[\w*\[].*$)"
    r"|\benv\.{0}|\$\{{?{0}"
)
# A flag, an environment variable or another name in a string.
_IN_STRING = r"|[\"'`]{0}[\"'` =]"
# One word in capitals, such as "GET" or "SELECT", is a protocol's, unless it is read from the environment.
_IN_ENVIRONMENT = r"|(?i:env)[\w.:]*[(\[][\"'`]{0}"
# A key or a string that only a file of settings has is some other tool's.
_NOT_SETTINGS = r"(?<!\.json)(?<!\.toml)(?<!\.yaml)(?<!\.yml)$"
_SUBCOMMAND = r"""{0}(?=["' ])(?:(?<=ommand\(.{0})|(?<=add_parser\(.{0})|(?<=Use:   "{0})|(?<=Use: "{0}))"""


class CodeName(NamedTuple):
    text: MemoryText
    start: int
    end: int
    use: Needle  # it is alive while the code has this
    definition: Needle  # it was the project's own if the code had this
    is_word: bool = True  # so that another may have taken its place
    runner: str = ""  # "npm run " before a script
    lack: str = ""  # why it is false even if the code never had it


def names_in(text: MemoryText, codebase: Codebase) -> Iterator[CodeName]:
    """In the order of the text, a word before what it is a part of."""
    paths = codebase.paths
    blanked = list(text.text)
    for start, end, path, parents in mentions_in(text.text):
        if parents or "/" in path or paths.present.ending(path) or paths.past.ending(path):
            blanked[start:end] = "/" * (end - start)
    prose = "".join(blanked)
    found = [
        *_words(text, prose, codebase),
        *_members(text, prose),
        *_commands(text, codebase),
        *_imports(text, codebase),
        *_snippets(text, codebase),
    ]
    yield from sorted(found, key=lambda name: (name.end, -name.start))


def _words(text: MemoryText, prose: str, codebase: Codebase) -> Iterator[CodeName]:
    for match in _WORD.finditer(prose):
        word, (start, end) = match[0], match.span()
        is_quoted = prose[start - 1 : start] == "`" and prose[end : end + 1] in ("`", "(")
        is_code_word = is_quoted or _CODE_SHAPE.search(word) or (word.isupper() and text.in_code(start))
        if is_code_word and not codebase.paths.present.modules(word):
            in_string = _IN_ENVIRONMENT if word.isalpha() and word.isupper() else _IN_STRING
            definition = (_DEFINITION + in_string).format(whole(word))
            yield CodeName(
                text,
                start,
                end,
                Needle(word),
                Needle(word, definition, "" if word.isupper() else _NOT_SETTINGS),
            )
            if (place := _IN_FILE.match(text.text, end)) and (file := _files_in(place[1], codebase)):
                yield CodeName(
                    text, start, end, Needle(word, "", file), Needle(word, definition, file), is_word=False
                )
        if is_quoted and word.islower() and "command" in text.sentence_around(start, end)[0].lower():
            yield _subcommand(text, start, end)


def _members(text: MemoryText, prose: str) -> Iterator[CodeName]:
    """`Order.total` is alive while any file has both words, since the member may be inherited."""
    for match in _MEMBER.finditer(prose):
        owner, member = whole(match[1]), whole(match[2])
        use = Needle(match[1], also=member)
        definition = Needle(match[1], _TYPE + owner, also=rf"{member}(?<!\.{match[2]})")
        yield CodeName(text, *match.span(), use, definition, is_word=False)


def _commands(text: MemoryText, codebase: Codebase) -> Iterator[CodeName]:
    for command, definition, files in _TASKS:
        for task in command.finditer(text.text):
            if text.in_code(task.start()) or " run " in task[0]:
                needle = Needle(task[1], definition.format(re.escape(task[1])), files)
                runner, lack = task[0].removesuffix(task[1]), ""
                if _is_task(task, text, codebase):
                    lack = f"The project defines no `{task[1]}` for `{task[0]}` to run."
                yield CodeName(text, *task.span(1), needle, needle, runner=runner, lack=lack)
    for span in _SPAN.finditer(text.text):
        if line := _COMMAND_LINE.match(text.text, *span.span(1)):
            yield _subcommand(text, *line.span(1))
    for route in _ROUTE.finditer(text.text):
        # A router may add the first parts, so only the last fixed one is looked for.
        last = [part for part in route[1].split("/") if re.fullmatch(r"[\w-]+", part)][-1:]
        for part in (part for part in last if not codebase.paths.present.modules(part)):  # it may be a file
            declared = Needle(part, f"""["'`][\\w/{{}}:<>-]*/{whole(part)}""")
            yield CodeName(
                text, *route.span(1), Needle(part, f"""[/"'`:]{whole(part)}"""), declared, is_word=False
            )


def _is_task(task: re.Match[str], text: MemoryText, codebase: Codebase) -> bool:
    """Whether only a task of the project could answer to a command."""
    line, name = text.line_at(task.start()), task[1]
    if text.text.startswith((".", "/", "=", ":", "-", "*"), task.end()) or _ELSEWHERE.search(line):
        return False
    if task[0].startswith(("make", "just")):
        if not _STARTS_COMMAND.search(text.text, max(task.start() - 40, 0), task.start()):
            return False
    elif not task[0].startswith("npm") and ":" not in name:
        # These also run their own commands and those of any package. A script's file tells them apart.
        script = re.compile(rf"\bscripts?/{re.escape(name)}\.")
        is_package = name in codebase.manifests.now
        if is_package or not any(task[0] in m.text and script.search(m.text) for m in text.snapshot.memories):
            return False
    return True


def is_surely_lacking(name: CodeName, codebase: Codebase) -> bool:
    """For a task, the project must have files of its kind, and they must show all that they define."""
    if not name.runner:
        return True
    contents = [data for _, data in codebase.work_tree.read(filter(name.use.covers, codebase.code.files))]
    word = name.use.text.encode()
    return bool(contents) and not any(word in data.split() or _OPEN_ENDED.search(data) for data in contents)


def _imports(text: MemoryText, codebase: Codebase) -> Iterator[CodeName]:
    """A module may pass on what others define, so the name is looked for in all the code."""
    for line in _IMPORT.finditer(text.text):
        if len(modules := codebase.paths.present.modules(line[2].lstrip("./"))) == 1:
            for name in re.finditer(r"(?:^|,)\s*(?:type )?(\w+)", line[1]):
                start, end = (line.start(1) + at for at in name.span(1))
                needle, lack = Needle(name[1]), f"`{modules[0]}` has no `{name[1]}`."
                yield CodeName(text, start, end, needle, needle, is_word=False, lack=lack)


def _subcommand(text: MemoryText, start: int, end: int) -> CodeName:
    word = text.text[start:end]
    needle = Needle(word, _SUBCOMMAND.format(re.escape(word)))
    return CodeName(text, start, end, needle, needle)


def _snippets(text: MemoryText, codebase: Codebase) -> Iterator[CodeName]:
    # What follows "..." is left out, and "send()" stands for any call.
    quoted = (
        (span, re.split(r"\.\.\.(?!\w)|…|(?<=\()\)$", span[1])[0]) for span in _SPAN.finditer(text.text)
    )
    spans = [(span, code) for span, code in quoted if re.search(r"[(=\[]|: ", code)]
    files = _files_in(" ".join((text.text, *text.headings[-1:])), codebase) if spans else ""
    for span, code in spans if files else ():
        if words := re.findall(r"[A-Za-z_]\w+", code, re.ASCII):
            loose = ("['\"]" if part in "'\"" else re.escape(part) for part in re.findall(r"\w+|\S", code))
            needle = Needle(max(words, key=len), r"\s*".join(loose), files)
            yield CodeName(text, *span.span(1), needle, needle, is_word=False)


def _files_in(text: str, codebase: Codebase) -> str:
    """A pattern for the source files that a text names, by path or by the type that each is named after."""
    present = codebase.paths.present
    meant = [present.ending(mention.path) for mention in mentions_in(text)]
    meant += map(present.modules, _TYPE_NAME.findall(text))
    files = sorted(
        filter(is_code, {places[0] for places in meant if len(places) == 1} & codebase.work_tree.files)
    )
    return f"^(?:{'|'.join(map(re.escape, files))})$" if files else ""
