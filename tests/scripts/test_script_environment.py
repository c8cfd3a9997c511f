"""A script's environment: its main guard, imports, worker processes and error messages."""

import multiprocessing
import sys
from textwrap import dedent

import pytest

from sparse_life import Pattern, SparseLifeError, load, script

START_METHODS = sorted({"spawn", "forkserver"} & set(multiprocessing.get_all_start_methods()))


@pytest.fixture
def run_script(tmp_path):
    def run_source(source, *arguments, name="script.py"):
        path = tmp_path / name
        path.write_text("import golly as g\n" + dedent(source))
        return script(path, *arguments).messages

    return run_source


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("if __name__ == 'builtins': g.show('a')", ["a"]),
        ("if __name__ == '__main__': g.show('a')", ["a"]),
        ("if 'builtins' == __name__: g.show('a')", ["a"]),
        ("if __name__ in ('__main__', 'builtins'): g.show('a')", ["a"]),
        ("if __name__ == '__main__': g.show('a')\nif __name__ == 'builtins': g.show('b')", ["b"]),
        ("kind = 'builtins'\nif __name__ == '__main__': g.show(kind)", ["builtins"]),
    ],
)
def test_main_guard_accepts_main_and_builtins(run_script, source, expected):
    assert run_script(source) == expected


@pytest.mark.parametrize("method", START_METHODS)
def test_pool_uses_script_functions_golly_and_the_board(run_script, method):
    source = f"""
        import multiprocessing
        from dataclasses import dataclass
        population = g.getpop()

        @dataclass
        class Result:
            text: str

        def describe(name):
            return Result(f"VERSION {{population}} {{g.getrule()}} {{load(name).population}}")

        if __name__ == "builtins":
            multiprocessing.set_start_method({method!r})
            g.new("")
            g.setrule("B36/S23")
            with multiprocessing.Pool(1) as pool:
                result = pool.apply_async(describe, ["acorn"]).get(120)
            assert isinstance(result, Result)
            g.show(result.text)
    """
    main_module = sys.modules["__main__"]
    for version in "12":  # The fork server outlives the first version.
        messages = run_script(source.replace("VERSION", version), load("glider"))
        assert messages == [f"{version} 5 B36/S23 7"]
    assert sys.modules["__main__"] is main_module


def test_tasks_from_a_local_module_need_no_guard(run_script, tmp_path):
    (tmp_path / "tasks.py").write_text("import golly\ndef evolve(x): return golly.evolve(x, 1)")
    source = """
        import tasks
        from concurrent.futures import ProcessPoolExecutor
        with ProcessPoolExecutor(1) as pool:
            g.show(str(pool.submit(tasks.evolve, [0, 0, 1, 0, 2, 0]).result(120)))
    """
    assert run_script(source) == ["[1, -1, 1, 0, 1, 1]"]


@pytest.mark.parametrize(
    ("prefix", "expected_message"),
    [
        ("", "cannot import `square`.*__main__"),
        ("if __name__ == '__main__': pass", "(?s)cannot import `square`.*top level failed"),
        ("g.getstring('?')\nif __name__ == '__main__': pass", "cannot prompt the user"),
    ],
)
def test_worker_import_failure_is_an_error(run_script, prefix, expected_message):
    source = """
        import multiprocessing
        def square(x): return x * x
        with multiprocessing.Pool(1, initializer=square, initargs=[0]) as pool:
            pool.apply_async(square, [2]).get(120)
    """
    with pytest.raises(SparseLifeError, match=expected_message):
        run_script(prefix + dedent(source))


@pytest.mark.parametrize("name", ["colorsys_demo.py", "colorsys.txt.py"])
def test_installed_modules_stay_loaded(run_script, monkeypatch, name):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    run_script("import colorsys", name=name)
    assert "colorsys" in sys.modules


def test_local_modules_are_unloaded(run_script, tmp_path):
    for name in "sibling.py", "package/__init__.py", "namespace/part.py", "lib/vendored.py":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    previous_path = sys.path.copy()
    run_script(
        "import sys; sys.path.append('lib'); import sibling, package, namespace.part, vendored"
    )
    assert not {"sibling", "package", "namespace", "namespace.part", "vendored"} & set(sys.modules)
    assert sys.path == previous_path


def test_existing_path_entry_is_kept(run_script, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    run_script("pass")
    assert sys.path.count(str(tmp_path)) == 1


@pytest.mark.parametrize(
    ("module", "expected_message"),
    [("glife.absent", "Golly's own glife"), ("local.absent", "local.absent")],
)
def test_missing_submodule_is_named(run_script, tmp_path, module, expected_message):
    (tmp_path / "local").mkdir()
    (tmp_path / "local" / "__init__.py").touch()
    with pytest.raises(SparseLifeError, match=expected_message) as error_info:
        run_script(f"import {module}")
    assert f"No module named '{module}'" in str(error_info.value)
    assert len(str(error_info.value).splitlines()) <= 5


@pytest.mark.parametrize(
    ("source", "is_python_2"),
    [
        ("open('log.txt', 'w', 0)", True),
        ("open('script.py', 'rU')", True),
        ("{}.keys()[0]", True),
        ("len(map(str, []))", True),
        ("range(2) + [1]", True),
        ("[].sort(lambda a, b: 0)", True),
        ("import hashlib; hashlib.md5('a')", True),
        ("import string; string.split('a')", True),
        ("f = lambda (x, y): x", True),
        ("middle = 5 / 2\ng.setcell(middle, 0, 1)", True),
        ("g.setrule('B3/S23'); g.setcell(0.5, 0, 1)", False),
        ("{}['long']", False),
        ("undefined_name", False),
        ("1 +", False),
    ],
)
def test_python_2_hint_is_shown_only_for_python_2_errors(run_script, source, is_python_2):
    with pytest.raises(SparseLifeError) as error_info:
        run_script(source, Pattern())
    assert ("Python 2" in str(error_info.value)) == is_python_2
