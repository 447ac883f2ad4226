"""What the `duplicate`, `overlap` and `conflict` checks share: which memories stand how to which."""

from memtend.checks.pairing.pool import Pool
from memtend.checks.pairing.search import pools

__all__ = ["Pool", "pools"]
