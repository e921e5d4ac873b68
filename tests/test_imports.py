"""No module imports itself by way of others, be it lazily or only for its types."""

from graphlib import TopologicalSorter

import grimp


def test_there_is_no_import_circle():
    graph = grimp.build_graph("nextvar", "nextvar_tui", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # its CycleError names the circle
    assert order.index("nextvar.errors") < order.index("nextvar_tui.app")
