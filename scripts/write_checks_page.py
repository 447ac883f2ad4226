"""Write docs/checks.md from the checks' docstrings."""

from pathlib import Path

from memtend.checks.registry import checks

PAGE = Path(__file__).parents[1] / "docs" / "checks.md"


def page() -> str:
    rows = "".join(
        f"| [`{c.name}`](#{c.name}) | {c.severity if c.default else 'off'} | {c.manual.splitlines()[0]} |\n"
        for c in checks()
    )
    sections = "".join(f"\n## {check.name}\n\n{check.manual}\n" for check in checks())
    made_by = "<!-- Made from the checks' docstrings by scripts/write_checks_page.py. -->"
    return f"{made_by}\n# Checks\n\n| Check | At worst | What it does |\n|---|---|---|\n{rows}{sections}"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
