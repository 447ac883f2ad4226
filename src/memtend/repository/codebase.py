"""Everything that one repository can be asked."""

from memtend.repository.code import Code
from memtend.repository.git import Git
from memtend.repository.line_ages import DatedHistory
from memtend.repository.manifests import Manifests
from memtend.repository.paths import Paths
from memtend.repository.work_tree import WorkTree
from memtend.text.cache import Cache


class Codebase:
    """Nothing is read until it is asked for. Any question may raise `GitError`."""

    def __init__(self, git: Git, cache: Cache) -> None:
        self.git = git
        self.work_tree = WorkTree(git)
        self.history = DatedHistory(git, self.work_tree, cache)
        self.paths = Paths(git.root, self.work_tree, self.history)
        self.code = Code(self.work_tree, self.history)
        self.manifests = Manifests(self.work_tree, self.history)
