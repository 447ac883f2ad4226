import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import memtend


def test_no_module_imports_itself_through_others():
    """Imports inside functions and under TYPE_CHECKING count too. A CycleError names the modules."""
    graph = grimp.build_graph("memtend", cache_dir=None)
    modules = graph.find_descendants("memtend")
    imports = {module: graph.find_modules_directly_imported_by(module) & modules for module in modules}
    assert any(imports.values())
    TopologicalSorter(imports).prepare()


def test_no_class_name_is_defined_twice():
    sources = (path.read_text("utf-8") for path in Path(memtend.__file__).parent.rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"(?m)^class (\w+)", text))
    assert [name for name, count in names.items() if count > 1] == []
