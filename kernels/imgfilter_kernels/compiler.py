"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba

from imgfilter_kernels.collecting import collecting_paused

F = TypeVar("F", bound=Callable[..., Any])


def _cpu_features() -> list[str]:
    """What kernels are compiled for. numba keeps a cache for each set of features."""
    if numba.config.CPU_FEATURES is not None:
        return str(numba.config.CPU_FEATURES).split(",")
    with suppress(RuntimeError):  # LLVM cannot tell on every system
        if numba.config.ENABLE_AVX:
            return str(llvmlite.binding.get_host_cpu_features().flatten()).split(",")
    return []


_FEATURES = _cpu_features()
HAS_AVX2, HAS_AVX512 = "+avx2" in _FEATURES, "+avx512bw" in _FEATURES

# Serial and free of the GIL: callers run kernels side by side, which numba's own pool does not survive.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile `function` on first use, and keep the machine code on disk."""
    return _cached(function)


def bare_kernel(function: F) -> F:
    """A kernel that neither makes nor returns an array. Without reference counting, it compiles in half the time."""
    return _cached(function, _nrt=False)


def inlined(function: F) -> F:
    """A step of a kernel, compiled into its callers so that vectors stay in registers. It cannot make an array."""
    return cast(F, numba.njit(forceinline=True, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function))


def _cached(function: F, **options: Any) -> F:
    try:
        dispatcher = numba.njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        return cast(F, numba.njit(**_OPTIONS, **options)(function))
    with suppress(AttributeError):
        dispatcher.compile = collecting_paused()(dispatcher.compile)
        _load_without_compiler(dispatcher._cache)
    return cast(F, dispatcher)


def _load_without_compiler(cache: Any) -> None:
    """numba imports its whole compiler before it reads a cached kernel, though machine code needs only the runtime.

    This shortcut uses numba's private interface. Wherever that has changed, numba's own slower way takes over.
    """
    usual_way = cache.load_overload

    def load_overload(*arguments: Any, **keywords: Any) -> Any:
        try:
            from numba.core.runtime import rtsys

            signature, context = arguments
            rtsys.initialize(context)
            return cache._load_overload(signature, context)
        except Exception:
            return usual_way(*arguments, **keywords)

    cache.load_overload = load_overload
