"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., Any])

_FEATURES = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
HAS_AVX512 = "+avx512bw" in _FEATURES
"""Whether kernels are compiled for vectors of 64 bytes. numba keeps a cache for each set of features."""

# Serial and free of the GIL: callers run kernels side by side, which numba's own pool does not survive.
_OPTIONS = {"nogil": True, "error_model": "numpy"}


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache imports the whole compiler before it reads a file. Machine code needs only the runtime."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: F) -> F:
    """Compile `function` on first use, and keep the machine code on disk."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache is writable
        dispatcher._cache = _QuickCache(function)
    return cast(F, dispatcher)


def inlined(function: F) -> F:
    """A step of a kernel, compiled into its callers so that vectors stay in registers."""
    # Without reference counting, passing an array to a step costs nothing. A step cannot allocate.
    return cast(F, numba.njit(forceinline=True, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function))
