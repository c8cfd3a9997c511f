"""The import path of a script, and the modules that are unloaded when it ends."""

import site
import sys
import sysconfig
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module, invalidate_caches
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from pathlib import Path
from types import ModuleType

_BUNDLED_DIRECTORY = str(Path(__file__).with_name("site_packages"))
_GOLLY_PACKAGES = "golly", "glife"


def register_golly_module() -> None:
    sys.modules["golly"] = import_module(f"{__package__}.golly")


@contextmanager
def provide_golly_modules() -> Iterator[None]:
    """Make `golly` and `glife` importable. The bundled `glife` is last on `sys.path`."""
    previous_modules = _unload_packages(_GOLLY_PACKAGES)
    register_golly_module()
    sys.path.append(_BUNDLED_DIRECTORY)
    try:
        yield
    finally:
        with suppress(ValueError):
            sys.path.remove(_BUNDLED_DIRECTORY)
        _unload_packages(_GOLLY_PACKAGES)
        sys.modules.update(previous_modules)


@contextmanager
def isolate_local_imports(directories: list[Path]) -> Iterator[None]:
    """Prepend `directories` to `sys.path`, and on exit unload the script's local modules.

    A local module is one that was imported from `directories`, or from an entry that the script
    added to `sys.path`. It may be edited, and the next script may have another of the same name.
    Installed packages stay loaded, as do packages with extension modules, which cannot be reloaded.
    """
    previous_modules = set(sys.modules)
    previous_path = sys.path.copy()
    sys.path[:0] = map(str, directories)
    invalidate_caches()
    try:
        yield
    finally:
        added_entries = {
            entry: Path(directories[0], entry).resolve()
            for entry in sys.path
            if entry not in previous_path
        }
        candidates = {*(path.resolve() for path in directories), *added_entries.values()}
        local_directories = {path for path in candidates if not _is_installation_path(path)}
        new_packages = {name for name in sys.modules.keys() - previous_modules if "." not in name}
        _unload_packages(
            {name for name in new_packages if _is_local_package(name, local_directories)}
        )
        # An installed package may have added an entry that it still needs.
        retained_entries = [
            entry for entry, path in added_entries.items() if path not in local_directories
        ]
        sys.path[:] = previous_path + retained_entries


def _is_installation_path(path: Path) -> bool:
    roots = sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), site.getusersitepackages()
    return any(path.is_relative_to(Path(root).resolve()) for root in roots)


def _is_local_package(package: str, directories: Collection[Path]) -> bool:
    """Return True if `package` is pure Python and is directly in one of `directories`."""
    if not (spec := _get_spec(package)):
        return False
    files = [spec.origin] if spec.has_location and spec.origin else []
    locations = spec.submodule_search_locations or files
    if not any(Path(location).parent.resolve() in directories for location in locations):
        return False
    specs = filter(None, map(_get_spec, _list_modules([package])))
    return not any(isinstance(module_spec.loader, ExtensionFileLoader) for module_spec in specs)


def _get_spec(name: str) -> ModuleSpec | None:
    return getattr(sys.modules[name], "__spec__", None)


def _list_modules(packages: Collection[str]) -> list[str]:
    return [name for name in sys.modules.copy() if name.partition(".")[0] in packages]


def _unload_packages(packages: Collection[str]) -> dict[str, ModuleType]:
    """Remove `packages` and their submodules from `sys.modules`, and return the removed entries."""
    return {name: sys.modules.pop(name) for name in _list_modules(packages)}
