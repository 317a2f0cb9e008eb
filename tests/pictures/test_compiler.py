"""Kernels load from numba's cache by a private shortcut, which a new numba may break."""

import os
import subprocess
import sys

import pytest

MODULE = """
from imgfilter_kernels.compiler import kernel

@kernel
def double(number):
    return 2 * number
"""
RUN = "import example; print(example.double(21), sum(example.double.stats.cache_hits.values()))"
CHANGES = {
    "a private method is renamed": """
from numba.core.caching import Cache
hidden = Cache._load_overload
del Cache._load_overload
Cache.load_overload = lambda self, signature, context: (context.refresh(), hidden(self, signature, context))[1]
""",
    "the cache is kept elsewhere": """
import sys
from numba.core.dispatcher import Dispatcher
def cache(self):
    if not sys._getframe(1).f_globals["__name__"].startswith("numba"):
        raise AttributeError
    return self._moved
Dispatcher._cache = property(cache, lambda self, value: setattr(self, "_moved", value))
""",
}


@pytest.mark.parametrize("change", CHANGES)
def test_kernels_still_load_when_numba_changes(change, tmp_path):
    (tmp_path / "example.py").write_text(MODULE)
    command, settings = [sys.executable, "-c", CHANGES[change] + RUN], os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True) for _ in range(2)]
    assert [run.stdout.split() for run in runs] == [["42", "0"], ["42", "1"]], runs[-1].stderr
