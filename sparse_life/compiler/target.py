"""The compilation target: the host CPU, unless Numba's configuration sets CPU_NAME."""

from typing import Any

import numba
from llvmlite import binding

_numba_config: Any = numba.config

CPU_NAME: str = _numba_config.CPU_NAME or binding.get_host_cpu_name()
CPU_FEATURES: str = (
    _numba_config.CPU_FEATURES or ""
    if _numba_config.CPU_NAME
    else binding.get_host_cpu_features().flatten()
)
WORDS_PER_REGISTER = 8 if "+avx512f" in CPU_FEATURES else 4 if "+avx2" in CPU_FEATURES else 2
