"""The on-disk cache of compiled kernels, with one file per kernel and signature.

It replaces Numba's cache, which executes corrupt files, raises an error if it cannot write, and is
not invalidated by edits to a function that a kernel calls in another file.
"""

import hashlib
import os
import pickle
import secrets
import shutil
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.runtime import nrt

_CHECKSUM_BYTES = hashlib.sha256().digest_size
# The tests set NUMBA_BOUNDSCHECK for one pass, so that an out-of-range index raises IndexError.
IS_BOUNDS_CHECK_ENABLED = bool(cast(Any, numba).config.BOUNDSCHECK)
_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_KERNEL_PACKAGES = "compiler", "kernels"
# Constants from these modules are compiled into kernels, so they are part of the cache key.
CONSTANT_MODULES = "rules/logic.py", "rules/random_stream.py"
_MAX_IDLE_SECONDS = 30 * 24 * 3600
_numba_compiler: Any = compiler
_numba_runtime: Any = nrt.rtsys
_numba_serialize: Any = serialize


def _compute_cache_directory() -> Path:
    """Return the cache directory for this version of the kernel sources, Numba and Python."""
    files = [
        path
        for name in _KERNEL_PACKAGES
        for path in sorted((_PACKAGE_DIRECTORY / name).rglob("*.py"))
    ]
    files += (_PACKAGE_DIRECTORY / name for name in CONSTANT_MODULES)
    sources = b"".join(path.read_bytes() for path in files)
    versions = (
        f"{numba.__version__} {sys.implementation.cache_tag} {IS_BOUNDS_CHECK_ENABLED}".encode()
    )
    cache_root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("sparse-life")
    return Path(cache_root, f"kernels-{hashlib.sha256(sources + versions).hexdigest()[:16]}")


CACHE_DIRECTORY = _compute_cache_directory()


@cache
def _touch_and_prune_cache() -> None:
    """Update the mtime of CACHE_DIRECTORY, and delete caches unused for _MAX_IDLE_SECONDS.

    Caches of other versions are not deleted immediately, since those may still be installed.
    """
    with suppress(OSError):
        os.utime(CACHE_DIRECTORY)
        for directory in CACHE_DIRECTORY.parent.glob("kernels-" + "[0-9a-f]" * 16):
            if time.time() - directory.stat().st_mtime > _MAX_IDLE_SECONDS:
                shutil.rmtree(directory, ignore_errors=True)


class KernelCache(caching.NullCache):
    """The cache of one kernel. Each file starts with a SHA-256 checksum of its remaining bytes.

    A checksum mismatch is a cache miss, so the kernel is recompiled.
    """

    def __init__(self, name: str) -> None:
        self._kernel_name = name

    def has_variant(self, variant: str = "") -> bool:
        with suppress(OSError):
            return any(CACHE_DIRECTORY.glob(f"{self._kernel_name}-{variant or '*'}-*.nbc"))
        return False

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Only the runtime is needed. Refreshing the context would load the whole compiler.
        _numba_runtime.initialize(target_context)
        try:
            content = self.get_path(sig, target_context.codegen()).read_bytes()
        except OSError:
            return None
        _touch_and_prune_cache()
        checksum = content[:_CHECKSUM_BYTES]
        code = content[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        return _numba_compiler.CompileResult._rebuild(target_context, *pickle.loads(code))

    def save_overload(self, sig: Any, cres: Any) -> None:
        assert not cres.library.has_dynamic_globals, "a cached kernel must not embed an address"
        code = _numba_serialize.dumps(cres._reduce())
        path = self.get_path(sig, cres.codegen)
        temporary_path = path.with_suffix(f".{secrets.token_hex(4)}")
        with suppress(OSError):  # If this fails, the kernel is compiled again at the next start.
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary_path.write_bytes(hashlib.sha256(code).digest() + code)
            temporary_path.replace(path)
        with suppress(OSError):
            temporary_path.unlink()

    def get_path(self, signature: Any, codegen: Any) -> Path:
        """Return the path of the cache file for `signature` and the target CPU of `codegen`."""
        digest = hashlib.sha256(f"{signature} {codegen.magic_tuple()}".encode()).hexdigest()
        return (
            CACHE_DIRECTORY / f"{self._kernel_name}-{get_variant_name(signature)}-{digest[:16]}.nbc"
        )


def get_variant_name(signature: Any) -> str:
    """Return the name of the rule type in `signature`, or "any" if it has no rule argument."""
    names = (
        getattr(argument_type, "instance_class", object).__name__ for argument_type in signature
    )
    return next((name for name in names if name.endswith("Rule")), "any")
