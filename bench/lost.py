"""Score `memtend lost` on real rewrites of public memory.

lost_labels.jsonl is model-labelled, from the diffs and a search of the memory folder. `dropped` lists the
lines of the earlier version with a name, number or rule that is gone, and was not replaced by a newer value.
`also_gone` lists other lines whose content is gone. The tuning set, on which the thresholds were chosen, has
both under `dropped`. The test set was labelled after that, and before the command was run on it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def named(clone, rewrite, scratch):
    """The facts that the command lists for one file, at the commit that rewrote it."""
    tree, path = scratch / "tree", Path(rewrite["path"])
    subprocess.run(["git", "clone", "--quiet", "--shared", "--no-checkout", clone, tree], check=True)
    subprocess.run(["git", "-C", tree, "sparse-checkout", "set", "--no-cone", "*.md"], check=True)
    subprocess.run(["git", "-C", tree, "checkout", "--quiet", "--detach", rewrite["commit"]], check=True)
    command = [sys.executable, "-Pm", "memtend", "lost", path.parent, "--since", "HEAD~1", "--format", "json"]
    environment = os.environ | {"MEMTEND_HOME": str(scratch / "home")}
    done = subprocess.run(command, cwd=tree, env=environment, check=True, stdout=subprocess.PIPE)
    return [fact for fact in json.loads(done.stdout)["lost"] if fact["location"].startswith(f"{path}:")]


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.lost", description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+", help="folders of clones named OWNER__NAME")
    parser.add_argument("--errors", action="store_true", help="list the wrong and the missed")
    parser.add_argument("--set", choices=["test", "tuning"], default="test")
    arguments = parser.parse_args()
    rewrites = list(map(json.loads, Path(__file__).with_name("lost_labels.jsonl").read_text().splitlines()))
    rewrites = [rewrite for rewrite in rewrites if rewrite["set"] == arguments.set]
    labelled = found = listed = right = 0
    for rewrite in rewrites:
        name, dropped, covered = rewrite["repository"].replace("/", "__"), set(rewrite["dropped"]), set()
        clone = next((folder / name for folder in arguments.clones if (folder / name).exists()), None)
        if not clone:
            parser.error(f"there is no clone {name}")
        with tempfile.TemporaryDirectory() as scratch:
            facts = named(clone.resolve(), rewrite, Path(scratch))
        for fact in facts:
            first = int(fact["location"].rpartition(":")[2])
            lines = set(range(first, first + fact["text"].count("\n") + 1))
            hit = lines & {*dropped, *rewrite.get("also_gone", ())}
            covered |= lines & dropped
            right += bool(hit)
            if arguments.errors and not hit:
                print("wrong ", name, fact["location"], fact["missing"], fact["text"][:120])
        if arguments.errors and dropped - covered:
            print("missed", name, rewrite["path"], sorted(dropped - covered))
        labelled, found, listed = labelled + len(dropped), found + len(covered), listed + len(facts)
    print(f"{len(rewrites)} rewrites. Dropped lines named: {found} of {labelled} ({found / labelled:.0%}).")
    print(f"Named facts that are gone: {right} of {listed} ({right / listed:.0%}).")


if __name__ == "__main__":
    main()
