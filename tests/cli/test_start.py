import os
import subprocess
import sys
import zipfile

from tests.command import ROOT, SAMPLES, imgfilter, records_in

SCREENSHOT = SAMPLES / "screenshots" / "coffee.png"


def imports_of(*arguments):
    result = imgfilter(*arguments, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert result.returncode == 0
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_commands_import_only_what_they_need(tmp_path):
    heavy = {"numba", "numpy", "playwright", "PIL"}
    assert imports_of("--help") & {"typer", "rich", *heavy} == {"typer"}
    imgfilter("extract", SCREENSHOT, SAMPLES / "pages" / "coffee.html", "--offline", "-o", tmp_path)
    assert not imports_of("search", tmp_path, "coffee") & heavy
    # Kernels from the cache need neither numba's compiler nor what that imports.
    compiler = {"numba.typed.typeddict", "scipy.linalg.cython_blas"}
    assert not imports_of("extract", SCREENSHOT, "-o", tmp_path / "again") & compiler
    assert not imports_of("text", SAMPLES / "pages" / "coffee.html") & compiler


def test_a_second_run_compiles_nothing(tmp_path):
    imgfilter("extract", SCREENSHOT, "-o", tmp_path / "first")
    log = imgfilter(
        "extract", SCREENSHOT, "-o", tmp_path / "second", env={**os.environ, "NUMBA_DEBUG_CACHE": "1"}
    ).stdout
    assert "data loaded" in log
    assert "data saved" not in log


def test_the_process_that_helps_to_compile_reaches_the_later_kernels():
    code = "from imgfilter.pictures.detector import run_on_blanks; run_on_blanks()"
    environment = {**os.environ, "NUMBA_DEBUG_CACHE": "1"}
    log = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)
    assert all(kernel in log.stdout for kernel in ("convolve", "side_profiles", "add_trees", "suppress_overlaps"))
    assert "measure_cells" not in log.stdout


def test_doctor_names_what_is_missing_and_how_to_get_it(tmp_path):
    assert imgfilter("doctor").returncode == 0
    broken = tmp_path / "chromium"
    broken.write_text("#!/bin/sh\nexit 127\n")
    broken.chmod(0o755)
    result = imgfilter("doctor", env={**os.environ, "IMGFILTER_BROWSER": str(broken)})
    assert result.returncode == 1
    assert "missing  browser" in result.stdout
    assert "playwright install" in result.stdout


def test_a_wheel_runs_with_no_browser_and_nowhere_to_cache(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site, blocked = tmp_path / "site", tmp_path / "site" / "imgfilter_kernels" / "__pycache__"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    blocked.touch()  # a file in a folder's place stops even root from writing there
    environment = {"PYTHONPATH": str(site), "HOME": str(blocked), "PATH": ""}
    result = imgfilter("extract", SCREENSHOT, cwd=tmp_path, env=environment)
    assert result.returncode == 0, result.stderr
    assert len(records_in(tmp_path / "imgfilter-out")[0]["pictures"]) == 2
