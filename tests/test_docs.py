"""The manual's examples run, its commands exist, and its links lead somewhere."""

import pkgutil
import re
from pathlib import Path

import pytest
from typer.main import get_command

from memtend.checks.registry import checks
from memtend.cli.main import build_app

ROOT = Path(__file__).parents[1]
FILES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "training/README.md", *ROOT.glob("docs/**/*.md")]
PAGES = {path: path.read_text("utf-8") for path in sorted(FILES)}
EXAMPLES = {
    f"{path.name}-{number}": code
    for path, text in PAGES.items()
    for number, code in enumerate(re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE), 1)
}
# What the docs of a release have shown must go on importing, even once no page shows it. Only add to these.
RELEASED = """
memtend:MemtendError memtend:Source memtend:check memtend:compare memtend:fix memtend:open memtend:undo
memtend.model.memory:Memory memtend.model.records:ASK_BEFORE_ACTING memtend.model.records:HeldForReviewError
memtend.model.snapshot:Snapshot memtend.model.source:Address memtend.model.source:Capabilities
memtend.model.source:Namespace memtend.service.maintenance:Maintenance memtend.service.reviews:Reviews
memtend.service.tasks:Tasks memtend.sources.draft:Draft
"""


@pytest.mark.parametrize("name", RELEASED.split())
def test_a_released_name_still_imports(name):
    assert pkgutil.resolve_name(name)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_python_example_runs(name):
    exec(compile(EXAMPLES[name], name, "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_the_commands_and_options_on_a_page_exist(page):
    app = get_command(build_app())
    for line in re.findall(
        r"(?:^\$ |^(?=memtend [^`\n]* --)|`)memtend ([^`#|\n]+)", PAGES[page], re.MULTILINE
    ):
        command, words = app, line.split()
        while words and hasattr(command, "commands") and re.fullmatch(r"[a-z][a-z-]*", words[0]):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        known = {
            "--help",
            *(flag for option in command.params for flag in option.opts + option.secondary_opts),
        }
        assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", line)) <= known, line


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_the_links_on_a_page_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", PAGES[page], flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}, file


def test_the_checks_page_lists_every_check_and_says_which_are_off():
    rows = re.findall(r"^\| `([a-z-]+)` \|(.*)", PAGES[ROOT / "docs" / "checks.md"], re.MULTILINE)
    listed = {name: "Off by default" not in row for name, row in rows}
    assert listed == {check.name: check.default for check in checks()}
