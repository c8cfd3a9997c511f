"""The decorators that compile every kernel."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, cast

import numba
from numba import extending, types
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from ..runtime.clock import pause_work_clock
from ..runtime.fork_safety import register_fork_lock
from ..runtime.signals import defer_interrupts
from .cache import KernelCache, get_variant_name
from .inline_pipeline import InliningCompiler
from .locks import acquire_compile_lock

# Kernels allocate nothing, so Numba's runtime and its reference counting are disabled.
_JIT_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINE_OPTIONS = {"forceinline": True, "pipeline_class": InliningCompiler, **_JIT_OPTIONS}
_LOCK_WAIT_EVENT = "sparse-life:waiting"  # A custom event for Numba's event system.
_overloads: dict[tuple[Callable[..., Any], type], Callable[..., Any]] = {}

register_fork_lock(global_compiler_lock)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` as a kernel: callable from Python, cached on disk, without the GIL."""
    dispatcher: Any = numba.njit(nogil=True, **_JIT_OPTIONS)(function)
    dispatcher._cache = KernelCache(f"{function.__module__.rpartition('.')[2]}.{function.__name__}")
    load_or_compile = dispatcher.compile

    def compile_interruptibly(signature: Any) -> Any:
        """Compile `signature`, deferring SIGINT to the next pass, as LLVM callbacks discard it."""

        def notify_lock_wait() -> None:
            cast(Any, event).start_event(_LOCK_WAIT_EVENT)
            deliver_interrupt()

        with (
            pause_work_clock(),
            defer_interrupts() as deliver_interrupt,
            _install_listener("numba:run_pass", deliver_interrupt),
            global_compiler_lock,  # Acquired first, or two threads could deadlock.
            # `get_path` takes LLVM's lock, and the fork handler waits only for the lock above.
            acquire_compile_lock(
                dispatcher._cache.get_path(signature, dispatcher.targetctx.codegen()),
                notify_lock_wait,
            ),
        ):
            return load_or_compile(signature)

    dispatcher.compile = compile_interruptibly
    # Exclude type inference for new arguments from the work clock, which the `auto` engine reads.
    for name in "typeof_pyval", "_compile_for_args":
        setattr(dispatcher, name, pause_work_clock()(getattr(dispatcher, name)))
    # Strip literal types, so that a call with a constant argument compiles no extra specialisation.
    get_template = dispatcher.get_call_template
    unliteral = cast(Any, types.unliteral)
    dispatcher.get_call_template = lambda argument_types, keyword_types: get_template(
        [*map(unliteral, argument_types)], keyword_types
    )
    return cast(Function, dispatcher)


def is_compiled_or_cached(function: Callable[..., Any], rule_type: type | None = None) -> bool:
    """Return True if kernel `function` is loaded or cached for `rule_type` (None: any type)."""
    dispatcher: Any = function
    variant = rule_type.__name__ if rule_type else ""
    is_loaded = any(
        variant in ("", get_variant_name(signature)) for signature in dispatcher.overloads
    )
    return is_loaded or bool(dispatcher._cache.has_variant(variant))


def bypass_dispatch[Function: Callable[..., Any]](function: Function) -> Function:
    """Wrap the kernel `function` so that only its first call checks the argument types.

    The check takes longer than a small job does. A later call with different types corrupts memory.
    """
    entry_point: Any = None

    def call_entry_point(*arguments: Any) -> Any:
        nonlocal entry_point
        if entry_point is None:
            entry_point = cast(Any, function).compile(
                tuple(map(cast(Any, numba.typeof), arguments))
            )
        return entry_point(*arguments)

    return cast(Function, call_entry_point)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Register `function` to be inlined into the kernels that call it."""
    register_jitable: Any = extending.register_jitable
    return cast(Function, register_jitable(**_INLINE_OPTIONS)(function))


def dispatch_by_type[Function: Callable[..., Any]](function: Function) -> Function:
    """Inline `function`, and allow overloads that are selected by its first argument's type.

    Overloads are added with `register_overload`. A calling kernel is compiled once per type, and
    each variant contains only the code for its type.
    """

    def select_overload(rule: Any, *arguments: Any) -> Any:
        return _overloads.get((function, rule.instance_class), function)

    overload: Any = extending.overload
    overload(function, jit_options=_INLINE_OPTIONS, strict=False)(select_overload)
    return function


def register_overload[Function: Callable[..., Any]](
    original: Callable[..., Any], *rule_types: type
) -> Callable[[Function], Function]:
    """Return a decorator that overloads `original` for a first argument in `rule_types`.

    `original` must be decorated with `dispatch_by_type`.
    """

    def register_function(function: Function) -> Function:
        _overloads.update({(original, rule_type): function for rule_type in rule_types})
        return function

    return register_function


@contextmanager
def on_compile(callback: Callable[[], None], all_threads: bool = False) -> Iterator[None]:
    """Within this context, call `callback` before each compilation and during lock waits."""
    with (
        _install_listener("numba:compile", callback, all_threads),
        _install_listener(_LOCK_WAIT_EVENT, callback, all_threads),
    ):
        yield


class _CompileListener(event.Listener):
    def __init__(self, callback: Callable[[], None], all_threads: bool) -> None:
        self._callback = callback
        self._thread = None if all_threads else threading.current_thread()

    def on_start(self, event: object) -> None:
        if self._thread in (None, threading.current_thread()):
            self._callback()

    def on_end(self, event: object) -> None:
        pass


def _install_listener(
    event_name: str, callback: Callable[[], None], all_threads: bool = False
) -> AbstractContextManager[object]:
    install_listener: Any = event.install_listener
    return cast(
        AbstractContextManager[object],
        install_listener(event_name, _CompileListener(callback, all_threads)),
    )
