"""import-linter holds the order of the folders; this holds that of the files within them."""

import graphlib

import grimp


def test_no_source_files_import_each_other_in_a_circle():
    packages = "future_energy_env", "future_energy_agents", "future_energy_training"
    graph = grimp.build_graph(*packages, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "future_energy_env.core.state" in imports["future_energy_env.core.game"]
    graphlib.TopologicalSorter(imports).prepare()  # its error lists the circle
