"""Every name in the migration table resolves, as `pickle` would look it up."""

import pickle
from importlib import import_module

import pytest

from sparse_life.migrations import MOVED_NAMES


@pytest.mark.parametrize(("old_path", "new_path"), MOVED_NAMES.items())
def test_old_name_unpickles_as_the_current_object(old_path, new_path):
    old_module_name, _, old_name = f"sparse_life.{old_path}".rpartition(".")
    new_module_name, _, new_name = f"sparse_life.{new_path}".rpartition(".")
    global_opcode = f"c{old_module_name}\n{old_name}\n.".encode()
    assert pickle.loads(global_opcode) is getattr(import_module(new_module_name), new_name)


def test_unknown_module_is_still_an_import_error():
    with pytest.raises(ModuleNotFoundError):
        import_module("sparse_life.lab.no_such_module")
