"""What the `duplicate`, `overlap` and `conflict` checks share: which memories stand how to which."""

from memtend.checks.shared.pairing.pool import Pool
from memtend.checks.shared.pairing.search import pools

__all__ = ["Pool", "pools"]
