"""The name that a commit gave in place of another."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from memtend.repository.code import is_code, whole, without_comments
from memtend.repository.git import Commit, Git
from memtend.repository.history import FileHistory
from memtend.repository.work_tree import WorkTree

_NEW = r"(?P<new>[\w-]+(?::[a-z][\w-]*)*)"
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# A line that declares the name, unlike a call or a field, whose place anything may take.
_DECLARES = (
    r"\b(?:def|class|function|fn|func|fun|struct|enum|trait|type|interface|const|static) (?:\(.*\) )?{0}"
    r'|^{0} ?[:=]|"{0}":|[(\[]["\']{0}'
)
_MOST_FILES = 1000
_MOST_LINES = 20
_LONGEST_LINE = 1000
_ENOUGH = 3


class Renames:
    def __init__(self, git: Git, work_tree: WorkTree, history: FileHistory) -> None:
        self._git, self._work_tree, self._history = git, work_tree, history
        self._edits: dict[Commit, list[tuple[str, str, str]]] = {}

    def new_name(self, name: str, commit: Commit) -> str:
        """The new word in a name's place, or nothing if the commit does not prove one.

        A point is given for each line that is otherwise the same, for each of the next two lines
        that is the same too, and for a name that starts or ends as the old one did. For any other
        name, only a line that declares it counts, with its body.
        """
        if commit not in self._edits:
            self._edits[commit] = list(self._edited(commit))
        edits, word = self._edits[commit], re.compile(whole(name))
        points: dict[tuple[str, str], int] = {}
        for path, *texts in (edit for edit in edits if name in edit[1]):
            before, after = (without_comments(path, text) for text in texts)
            old, new = (
                [line.rstrip() for line in text.splitlines() if line.strip()] for text in (before, after)
            )
            uses = (at for at, line in enumerate(old) if len(line) < _LONGEST_LINE and word.search(line))
            for at in islice(uses, _MOST_LINES):
                first, *rest = map(re.escape, word.split(old[at]))
                same = re.compile(first + _NEW + "(?P=new)".join(rest))
                for place, match in ((n, m) for n, line in enumerate(new) if (m := same.fullmatch(line))):
                    heir = match["new"]
                    below = [word.sub(heir, line) for line in old[at + 1 : at + 3]]
                    equal = sum(below[:count] == new[place + 1 : place + 1 + count] for count in (1, 2))
                    is_alike = _are_alike(name, heir)
                    # Whatever takes a setting's place has its neighbours, which then prove nothing.
                    if not is_alike and not path.endswith("package.json") and not _has_body(old, at):
                        equal = 0
                    if is_alike or re.search(_DECLARES.format(word.pattern), old[at]):
                        key = heir, old[at].strip()
                        points[key] = max(points.get(key, 0), 1 + equal)
        totals = Counter[str]()
        for (heir, _), count in points.items():
            totals[heir] += count
        fresh = [
            (heir, count + _are_alike(name, heir))
            for heir, count in totals.most_common(_MOST_LINES)
            if not any(heir in before and re.search(whole(heir), before) for _, before, _ in edits)
        ]
        (best, most), (_, second), *_ = *sorted(fresh, key=lambda pair: -pair[1]), ("", 0), ("", 0)
        return best if most >= _ENOUGH and most > 2 * second else ""

    def _edited(self, commit: Commit) -> Iterator[tuple[str, str, str]]:
        """Each source file that a commit changed, with its text before and after."""
        changes = {c.path: c for c in self._history.changes_in(commit) if is_code(c.path)}
        if commit.id:
            blobs = self._git.contents(
                c.after for c in islice(changes.values(), _MOST_FILES) if c.status != "D"
            )
            after = {path: blobs.get(change.after, b"") for path, change in changes.items()}
        else:
            after = dict(self._work_tree.read(islice(changes, _MOST_FILES)))
        for change, before in self._history.versions(islice(changes.values(), _MOST_FILES)):
            path = self._history.renames(commit).get(change.path, "") if change.status == "D" else change.path
            yield change.path, before.decode(errors="replace"), after.get(path, b"").decode(errors="replace")


def _has_body(lines: list[str], at: int) -> bool:
    depths = [len(line) - len(line.lstrip()) for line in lines[at : at + 2]]
    return depths[-1] > depths[0]


def _are_alike(old: str, new: str) -> bool:
    parts, others = ([part.lower() for part in _PART.findall(name)] for name in (old, new))
    return bool(parts) and (parts[:1] == others[:1] or parts[-1:] == others[-1:])
