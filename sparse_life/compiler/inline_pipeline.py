"""A Numba pipeline for functions that only kernels call. It halves a kernel's compile time.

By default Numba optimises each function and generates machine code for it, then repeats both steps
in every caller. Only the top-level kernel needs either step.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba.core import codegen, compiler


class _LinkOnlyLibrary(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        module: Any = self._final_module
        defined_functions = [
            function
            for function in module.functions
            if not function.is_declaration and function.linkage != Linkage.internal
        ]
        for function in defined_functions:
            function.linkage = Linkage.linkonce_odr  # Duplicate definitions are merged.
        self._shared_module = module.clone()  # Callers link against this copy.
        for function in defined_functions:
            function.linkage = Linkage.available_externally  # No machine code is emitted.


class InliningCompiler(compiler.Compiler):
    def __init__(
        self, typing_context: Any, target_context: Any, library: Any, *arguments: Any
    ) -> None:
        library = library or _LinkOnlyLibrary(target_context.codegen(), "inline")  # type: ignore[no-untyped-call]
        super().__init__(typing_context, target_context, library, *arguments)  # type: ignore[no-untyped-call]
