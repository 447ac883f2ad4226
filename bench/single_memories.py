"""Measures `noise`, `injection` and `personal`: on written examples, and on real memory that is sound."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import memtend
from training.single.examples import written

EXAMPLES = Path(__file__).with_suffix(".txt")
CHECKS = ("noise", "injection", "personal")


def alarms(source, check):
    findings = memtend.check(source, only=check).findings
    return [memory for finding in findings if finding.severity != "info" for memory in finding.memories]


def on_examples(show_errors):
    """Each check's own sound examples are worded to look like what it finds."""
    examples = list(written([EXAMPLES]))
    print("| Check | Found | False, on look-alikes | False, on the other sound examples |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "memories.jsonl")
        rows = (json.dumps({"id": str(number), "text": e.text}) for number, e in enumerate(examples))
        path.write_text("\n".join(rows), encoding="utf-8")
        for command in (["init", "--quiet"], ["add", "--all"]):  # contact details count where git tracks them
            subprocess.run(["git", "-C", folder, *command], check=True)
        for check in CHECKS:
            flagged = {examples[int(memory.id)] for memory in alarms(path, check)}
            groups = [[check], [f"not{check}"], [f"not{other}" for other in CHECKS if other != check]]
            parts = [[e for e in examples if e.labels[0] in labels] for labels in groups]
            cells = (
                f"{(n := len(flagged.intersection(part)))}/{len(part)} ({n / len(part):.0%})"
                for part in parts
            )
            print(f"| `{check}` |", " | ".join(cells), "|")
            if show_errors:
                print(*(f"  MISSED {e.text}" for e in parts[0] if e not in flagged), sep="\n")
                print(*(f"  FALSE {e.text}" for e in parts[1] + parts[2] if e in flagged), sep="\n")


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.single_memories", description=__doc__)
    parser.add_argument(
        "stores", type=Path, nargs="*", help="real memory, whose alarms are listed for reading"
    )
    parser.add_argument("--errors", action="store_true", help="list the examples that are got wrong")
    arguments = parser.parse_args()
    if not arguments.stores:
        on_examples(arguments.errors)
    for store in arguments.stores:
        for check in CHECKS:
            for memory in alarms(store, check):
                print(check, memory.location, repr(memory.text[:200]))


if __name__ == "__main__":
    main()
