"""Write docs/checks.md from the checks' docstrings."""

from pathlib import Path

from memtend.checks.registry import CHECKS, manual

PAGE = Path(__file__).parents[1] / "docs" / "checks.md"


def page() -> str:
    rows = "".join(f"| [`{name}`](#{name}) | {manual(name).splitlines()[0]} |\n" for name in CHECKS)
    sections = "".join(f"\n## {name}\n\n{manual(name)}\n" for name in CHECKS)
    made_by = "<!-- Made from the checks' docstrings by scripts/write_checks_page.py. -->"
    return f"{made_by}\n# Checks\n\n| Check | What it does |\n|---|---|\n{rows}{sections}"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
