"""A report as text: one screen, or everything."""

import os
import shutil
from collections import Counter
from itertools import chain, groupby, zip_longest

from msgspec.structs import astuple, replace

from memtend.cli.terminal import from_home, say, style, write
from memtend.model.finding import SEVERITIES, Finding
from memtend.model.report import Report, tokens_saved, urgency
from memtend.text.display import counted, one_line

COLOURS = {"error": "red", "warning": "yellow", "info": "blue"}
_FIRST_FINDINGS = 5
_FIRST_UNCHECKED = _FIRST_LOADED = 2
_FIRST_MEMORIES = 6
_FIRST_COUNTS = 5


def print_report(report: Report, arguments: str, *, everything: bool = False, text: bool = True) -> None:
    """`arguments` follow each suggested command, to select the same sources again."""
    width = shutil.get_terminal_size().columns
    _print_verdict(report)
    _print_counts(report, width, text)
    _print_loaded(report, None if everything else _FIRST_LOADED)
    shown = report.findings if everything else _worst(report)
    names = {inventory.address.key: inventory.source for inventory in report.sources}
    for finding in shown:
        if everything or finding is shown[0]:
            say()
        # A single source's folder stands above already. Another's stands in the finding's heading.
        folder = names[finding.source] + os.sep
        finding = _shortened(finding, folder, "" if len(names) == 1 else from_home(folder))
        if everything:
            _print_in_full(finding, text)
        else:
            print_heading(finding, width)
            if text:
                say(f"  {one_line(finding.message, width - 2)}")
    if report.unchecked:
        say()
    for item in report.unchecked[: None if everything else _FIRST_UNCHECKED]:
        say(f"not checked  {from_home(item.location)}: {item.reason}", "magenta")
    hidden = len(report.findings) - len(shown)
    hidden += 0 if everything else len(report.unchecked[_FIRST_UNCHECKED:])
    if hidden:
        say(f"… and {hidden:,} more: add --all", dim=True)
    _print_next(report, arguments)


def _shortened(finding: Finding, folder: str, in_heading: str) -> Finding:
    inner = finding.location.removeprefix(folder)
    return replace(
        finding,
        location=from_home(inner) if inner == finding.location else in_heading + inner,
        message=finding.message.replace(f" {folder}", " "),
        memories=tuple(
            replace(m, location=from_home(m.location.removeprefix(folder))) for m in finding.memories
        ),
    )


def _print_in_full(finding: Finding, text: bool) -> None:
    print_heading(finding)
    if text:
        say(f"  {finding.message}")
    for memory in finding.memories[:_FIRST_MEMORIES]:
        write(f"    {style(memory.location, dim=True)}  {style(one_line(memory.text, 400) if text else '')}")
    if rest := finding.memories[_FIRST_MEMORIES:]:
        say(f"    … and {len(rest):,} more", dim=True)
    if finding.fix:
        say(f"  {finding.fix.tier} fix{f': {finding.fix.summary}' if text else ''}", "green")


def print_heading(finding: Finding, width: int | None = None) -> None:
    location = finding.location
    room = max((width or 0) - len(finding.check) - len(finding.id) - 11, 20)
    if width and len(location) > room:
        location = f"…{location[1 - room :]}"
    severity = style(f"{finding.severity:<7}", COLOURS[finding.severity], bold=True)
    write(f"{severity} {style(finding.check, bold=True)} {style(location)}  {style(finding.id, dim=True)}")


def _print_verdict(report: Report) -> None:
    counts = Counter(finding.severity for finding in report.findings)
    parts = [counted(counts[s], "hint" if s == "info" else s) for s in SEVERITIES if counts[s]]
    parts += [f"{len(report.unchecked):,} not checked"] if report.unchecked else []
    if counts["error"] or counts["warning"]:
        verdict, colour = ("Needs repair", "red") if counts["error"] else ("Needs tidying", "yellow")
    else:
        verdict, colour = ("Partly checked", "magenta") if report.unchecked else ("Healthy", "green")
    memories = counted(sum(inventory.memories for inventory in report.sources), "memory")
    write(f"{style(verdict, colour, bold=True)}: {', '.join(parts) or 'nothing found'} in {memories}")


def _print_counts(report: Report, width: int, text: bool) -> None:
    sources = report.sources
    if len(sources) == 1:
        spaces = f", {counted(sources[0].namespaces, 'namespace')}" if sources[0].namespaces > 1 else ""
        rows = {"source": f"{from_home(sources[0].source)} ({sources[0].address.kind}{spaces})"}
    else:
        rows = {"sources": _top(Counter(inventory.address.kind for inventory in sources))}
    for name in ("types", "repositories", "tools") if text else ():
        rows[name] = _top(sum((getattr(inventory, name) for inventory in sources), Counter()))
    rows["findings"] = _top(Counter(finding.check for finding in report.findings), None)
    if (coverage := report.coverage) and any(astuple(coverage)):
        rows["verified"] = f"{coverage}{': memtend verify' if coverage.due else ''}"
    rows["dismissed"] = f"{len(report.dismissed):,}, kept quiet: add --dismissed" if report.dismissed else ""
    for name, value in rows.items():
        if value:
            shown = value if name in ("findings", "source") else one_line(value, width - 15)
            write(f"  {style(f'{name:<12}', dim=True)} {style(shown)}")


def _top(counts: Counter[str], most: int | None = _FIRST_COUNTS) -> str:
    named = [f"{name} {count:,}" for name, count in counts.most_common(most)]
    return ", ".join(named + ["…"] * (len(counts) > len(named)))


def _print_loaded(report: Report, most: int | None) -> None:
    """What each agent is given at the start of every session, the most first."""
    sources = sorted((s for s in report.sources if s.loaded), key=lambda source: -source.loaded_tokens)
    for source in sources[:most]:
        label = "each session" if source is sources[0] else ""
        index = "" if source.index_fullness is None else f", index {source.index_fullness:.0%} full"
        whose = f": {from_home(source.source)}" if report.sources[1:] else ""
        size = counted(source.loaded_tokens, "token")
        write(f"  {style(f'{label:<12}', dim=True)} {style(size + index + whose)}")


def _worst(report: Report) -> list[Finding]:
    """Among equally urgent findings, one of each check before a second of any."""
    worst: list[Finding] = []
    for _, alike in groupby(report.findings, key=urgency(report.sources)):
        by_check = [list(group)[:_FIRST_FINDINGS] for _, group in groupby(alike, key=lambda f: f.check)]
        worst += filter(None, chain.from_iterable(zip_longest(*by_check)))
    return worst[:_FIRST_FINDINGS]


def _print_next(report: Report, arguments: str) -> None:
    if not report.findings:
        return
    tiers = Counter(finding.fix.tier for finding in report.findings if finding.fix)
    say()
    if tiers:
        saving = tokens_saved(report.findings)
        saves = f"; all would save about {counted(saving, 'token')}" if saving else ""
        safe = counted(tiers["safe"], "safe fix")
        say(f"{safe}, {tiers['likely']:,} likely and {tiers['review']:,} to review{saves}.")
    commands = {"safe": "fix", "likely": "fix --likely", "review": "fix --interactive"}
    command = next((command for tier, command in commands.items() if tier in tiers), "check --format prompt")
    write(f"Next: {style(f'memtend {command}{arguments}', bold=True)}")
