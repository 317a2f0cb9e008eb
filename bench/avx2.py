"""Run a module with the kernels and OpenCV held to AVX2, as on most desktop processors.

python -m bench.avx2 MODULE [ARGUMENT ...]
"""

import os
import subprocess
import sys

_FEATURES = "64bit avx avx2 bmi bmi2 cmov cx16 f16c fma lzcnt movbe popcnt sse sse2 sse3 sse4.1 sse4.2 ssse3"
SETTINGS = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": ",".join(f"+{feature}" for feature in _FEATURES.split()),
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENCV_CPU_DISABLE": "AVX512-COMMON,AVX512-SKX,AVX512-ICL",
    "OPENCV_IPP": "avx2",
}

if __name__ == "__main__":
    sys.exit(subprocess.run([sys.executable, "-m", *sys.argv[1:]], env=os.environ | SETTINGS).returncode)
