"""Support for `multiprocessing` in scripts, with the spawn and forkserver start methods.

Such a worker starts from a fresh interpreter. It needs the script as its `__main__`, the `golly`
module, the library's names and a board. The only data that `multiprocessing` sends to every worker
from the parent's `__main__` is `__spec__.name`, so that string carries all of this when pickled.
"""

import ast
import io
import multiprocessing
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any, Self

from ..errors import ExecutionError
from ..geometry import Cell
from .compilation import find_main_guards
from .context import script_context
from .imports import register_golly_module
from .protocol import OutputMessage, TabState, WorkspaceState
from .tracebacks import format_script_error

_MAIN_MODULE_NAME = "__main__"
_WORKER_MAIN_MODULE_NAME = "__mp_main__"
_MAIN_GUARD_HINT = (
    "define it at the top level of the script, and start processes only under"
    ' `if __name__ == "__main__":`'
)

type NamespaceInitialiser = Callable[[dict[str, Any]], None]


@dataclass(frozen=True)
class _WorkerSetup:
    source: str | bytes
    filename: str
    initialise_namespace: NamespaceInitialiser
    initial_tab: TabState  # The script's top level runs on this, as it did in the parent.
    current_tab: TabState  # Tasks run on this.


class _MainModuleName(str):
    """The string "__main__", which calls `_initialise_worker` when it is unpickled."""

    setup: _WorkerSetup
    thread: threading.Thread | None  # Only the script's thread may read `script_context`.

    def __new__(cls, setup: _WorkerSetup, thread: threading.Thread | None) -> Self:
        name = super().__new__(cls, _MAIN_MODULE_NAME)
        name.setup = setup
        name.thread = thread
        return name

    def __reduce__(self) -> tuple[Any, ...]:
        if _import_lock.locked():
            raise RuntimeError("the script's top level starts a process")
        if threading.current_thread() is self.thread:
            self.setup = replace(self.setup, current_tab=_copy_current_tab())
        return _initialise_worker, (self.setup,)


_import_lock = threading.Lock()  # A worker holds it while it runs the script's top level.


def _create_main_spec(setup: _WorkerSetup, thread: threading.Thread | None) -> ModuleSpec:
    return ModuleSpec(
        _MainModuleName(setup, thread), SourceFileLoader(_MAIN_MODULE_NAME, setup.filename)
    )


def _copy_current_tab() -> TabState:
    layer = script_context.active_layer
    view = replace(layer.view)
    simulation = layer.universe.simulation
    return TabState(
        0, simulation, layer.selection, view, layer.name, layer.settings.path, layer.step_size
    )


@contextmanager
def install_main_module(
    namespace: dict[str, Any],
    source: str | bytes,
    filename: str,
    initialise_namespace: NamespaceInitialiser,
) -> Iterator[dict[str, Any]]:
    """Make a script the `__main__` of this process and of its workers, and yield its globals.

    These are `namespace` itself if it belongs to `__main__` already, and otherwise a copy.
    A worker calls `initialise_namespace`, which must be picklable, on its own globals.
    """
    module = previous_main = sys.modules[_MAIN_MODULE_NAME]
    previous_worker_main = sys.modules.get(_WORKER_MAIN_MODULE_NAME, previous_main)
    previous_spec = previous_main.__spec__
    previous_start_method = multiprocessing.get_start_method(allow_none=True)
    if vars(module) is not namespace:
        module = ModuleType(_MAIN_MODULE_NAME)
        vars(module).update(namespace)
    tab = _copy_current_tab()
    setup = _WorkerSetup(source, filename, initialise_namespace, tab, tab)
    try:
        module.__spec__ = _create_main_spec(setup, threading.current_thread())
        sys.modules[_MAIN_MODULE_NAME] = sys.modules[_WORKER_MAIN_MODULE_NAME] = module
        multiprocessing.set_start_method(None, force=True)  # Each script may set it once.
        yield vars(module)
    finally:
        multiprocessing.set_start_method(previous_start_method, force=True)
        sys.modules[_MAIN_MODULE_NAME] = previous_main
        sys.modules[_WORKER_MAIN_MODULE_NAME] = previous_worker_main
        previous_main.__spec__ = previous_spec


class _WorkerHost:
    """The host of a worker process, which has no access to the window or the user."""

    has_window = False
    pointer_cell: Cell | None = None

    def __init__(self) -> None:
        self.events: deque[str] = deque()

    def send_message(self, message: object) -> None:
        if isinstance(message, OutputMessage):
            print(message.text, end="", file=sys.stderr)

    def send_request(self, request: object) -> Any:
        raise RuntimeError("a worker process cannot prompt the user or read the clipboard")


def _load_tab(tab: TabState) -> None:
    script_context.initialise_state(_WorkerHost(), WorkspaceState([tab], 0, {}))


class _WorkerMainModule(ModuleType):
    """A worker's `__main__`, which runs the script's top level on the first attribute lookup.

    A script whose tasks are defined in other modules therefore needs no main guard.
    """

    __slots__ = "_failure", "_setup"

    def __init__(self, setup: _WorkerSetup) -> None:
        super().__init__(_WORKER_MAIN_MODULE_NAME)
        self.__spec__ = _create_main_spec(setup, None)
        self._setup: _WorkerSetup | None = setup
        self._failure = ""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or _import_lock.locked():
            raise AttributeError(name)
        if setup := self._setup:
            self._setup = None
            self._failure = self._run_top_level(setup)
        if name in vars(self):
            return vars(self)[name]
        # An exception while a task is unpickled would kill the worker and hang the pool.
        message = f"a worker process cannot import `{name}`: {_MAIN_GUARD_HINT}{self._failure}"
        return _create_failing_callable(message)

    def _run_top_level(self, setup: _WorkerSetup) -> str:
        """Run the script if it has a main guard. Return its traceback, or "" if it had no error."""
        if not find_main_guards(ast.parse(setup.source)):
            return ""
        namespace = vars(self)
        empty_namespace = namespace.copy()
        _load_tab(setup.initial_tab)
        setup.initialise_namespace(namespace)
        namespace |= {"__name__": _WORKER_MAIN_MODULE_NAME, "__file__": setup.filename}
        try:
            with _import_lock:
                exec(compile(setup.source, setup.filename, "exec", dont_inherit=True), namespace)
        except (Exception, SystemExit) as error:
            traceback = format_script_error(error)
            namespace.clear()
            namespace |= empty_namespace
            return f". In the worker, the top level failed:\n{traceback.rstrip()}"
        finally:
            _load_tab(setup.current_tab)
        return ""


def _create_failing_callable(message: str) -> type:
    """Return a placeholder for a function or class, which raises `message` when it is called."""

    class Placeholder:
        def __init__(self, *arguments: object, **keywords: object) -> None:
            caller_frame = sys._getframe(1)
            is_called_by_pool = caller_frame.f_globals.get("__name__") == "multiprocessing.pool"
            if not (is_called_by_pool and caller_frame.f_locals.get("initializer") is Placeholder):
                raise ExecutionError(message)
            # A Pool restarts a worker indefinitely if its initializer raises, so fail in the tasks
            # instead.
            print(message, file=sys.stderr)

    return Placeholder


def _initialise_worker(setup: _WorkerSetup) -> str:
    """Prepare this process as a worker. The result tells `multiprocessing` to keep `__main__`."""
    sys.modules[_MAIN_MODULE_NAME] = sys.modules[_WORKER_MAIN_MODULE_NAME] = _WorkerMainModule(
        setup
    )
    register_golly_module()
    _load_tab(setup.current_tab)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pool terminates workers without a flush.
        sys.stdout.reconfigure(line_buffering=True)
    return _MAIN_MODULE_NAME
