"""The judge: how two texts stand to each other. Rules settle what they can, and a model the rest."""

from memtend.text.judge.merges import merge_faults
from memtend.text.judge.verdicts import Judge

__all__ = ["Judge", "merge_faults"]
