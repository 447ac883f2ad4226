"""The judge's and recall's quality, which docs/judge.md and docs/store.md report."""

import subprocess
import sys


def prepare(shop):
    pass


def measure(shop):
    for module in ("judge_quality", "recall_quality", "changed_facts"):
        print(f"\n### {module}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"bench.{module}", shop.data], check=True)
