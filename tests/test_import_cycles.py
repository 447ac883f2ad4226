from graphlib import TopologicalSorter

import grimp

PACKAGE = "memtend.sources"


def test_no_module_imports_itself_through_others():
    """Imports inside functions and under TYPE_CHECKING count too. A CycleError names the modules."""
    graph = grimp.build_graph("memtend", cache_dir=None)
    modules = graph.find_descendants(PACKAGE)
    imports = {module: graph.find_modules_directly_imported_by(module) & modules for module in modules}
    assert any(imports.values())
    TopologicalSorter(imports).prepare()
