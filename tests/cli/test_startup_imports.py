"""A command does not import the slow modules that it does not need."""

import sys

import pytest
from helpers import run_python


@pytest.mark.skipif(sys.version_info < (3, 15), reason="requires lazy imports")
@pytest.mark.parametrize("options", ["", "-p 0.9 --json"])
def test_run_imports_no_unneeded_modules(options):
    code = f"""if True:
        import sys
        from sparse_life.__main__ import main
        assert main("run acorn -g 99 {options}".split()) == 0
        print(*sys.modules)
    """
    module_names = set(run_python(code).splitlines()[-1].split())
    libraries = {"PySide6", "PIL", "matplotlib", "pandas", "pyqtgraph", "pysat", "rich"}
    packages = "editor", "experiments", "finders", "formats.writer", "objects", "scripts", "solver"
    assert "sparse_life.simulation" in module_names
    assert not module_names & {*libraries, *(f"sparse_life.{name}" for name in packages)}
