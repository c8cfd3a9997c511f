"""The public API's doctests and tab completion."""

import annotationlib
import doctest
import inspect
import re
import rlcompleter
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import sparse_life
from sparse_life import Pattern, States, ensemble, sweep

PACKAGE_DIRECTORY = Path(sparse_life.__file__).parent
LIBRARY_PAGE = (Path(__file__).parents[1] / "docs/library.md").read_text("utf-8")
DOCTEST_MODULES = [
    ".".join(("sparse_life", *path.relative_to(PACKAGE_DIRECTORY).with_suffix("").parts))
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))
    if re.search(r"(?m)^ +>>> ", path.read_text("utf-8"))
]


@pytest.mark.parametrize("module_name", DOCTEST_MODULES)
def test_docstring_examples_pass(module_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    doctest_globals = {name: getattr(sparse_life, name) for name in sparse_life.__all__} | {
        "np": np
    }
    results = doctest.testmod(
        import_module(module_name.removesuffix(".__init__")), globs=doctest_globals
    )
    assert results.attempted
    assert not results.failed


def get_completions(value):
    matches = rlcompleter.Completer({"value": value}).attr_matches("value.")
    return {match.removeprefix("value.").rstrip("()") for match in matches}


@pytest.mark.parametrize("value", [Pattern(), States()])
def test_dir_lists_exactly_documented_members(value):
    section = LIBRARY_PAGE.partition(f"## {type(value).__name__}\n")[2].partition("\n## ")[0]
    first_column = "".join(re.findall(r"(?m)^\| (`.*?) \| ", section))
    documented_names = set(re.findall(r"[`.]([a-z_]+)[`(]", first_column))
    assert {name for name in dir(value) if name[0] != "_"} == documented_names


def test_every_result_column_is_annotated_attribute():
    constants = {"generations", "burn_in", "seed", "source", "version"}
    sweep_result = sweep(8, 0.9, 4, 2, vary={"b2": [0, 0.1]})
    assert set(sweep_result.get_columns()) - constants <= get_completions(sweep_result)
    assert set(sweep_result.get_columns()) - set(
        type(sweep_result).__annotations__
    ) == constants | {"b2"}
    ensemble_result = ensemble(8, 0.9, 4, 2)
    arrays = {name for name, column in ensemble_result.get_columns().items() if np.ndim(column)}
    assert arrays <= get_completions(ensemble_result) & set(type(ensemble_result).__annotations__)
    assert arrays == {
        name for name, value in vars(ensemble_result).items() if hasattr(value, "shape")
    }


PUBLIC_FUNCTION_NAMES = [
    name for name in sparse_life.__all__ if inspect.isfunction(getattr(sparse_life, name))
]


@pytest.mark.parametrize("name", PUBLIC_FUNCTION_NAMES)
def test_public_function_documents_parameters_result_and_errors(name):
    function = getattr(sparse_life, name)
    docstring = inspect.getdoc(function)
    signature = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    arguments_section = docstring.partition("Args:\n")[2].partition("\n\n")[0]
    assert re.findall(r"(?m)^    \**(\w+):", arguments_section) == list(signature.parameters)
    assert "Returns:" in docstring or signature.return_annotation == "None"
    assert "Raises:" in docstring or not signature.parameters
