"""Kills, a full disk and a second run lose and double nothing."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from imgfilter import Options
from imgfilter.batch import Batch
from tests.batch.inputs import checked, lines_in, screenshots, start, timeless, wait_until
from tests.command import ROOT, imgfilter, records_in

INPUTS = 100


@pytest.fixture(scope="module")
def shots(tmp_path_factory):
    return screenshots(tmp_path_factory.mktemp("shots"), INPUTS)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_twenty_kills(shots, tmp_path):
    dice, out = random.Random(6), tmp_path / "out"
    for kill in range(20):
        before = lines_in(out)
        process = start(shots, "-o", out, "--jobs=2", f"--min-size={48 + kill // 12}")  # the later runs replace records
        wait_until(lambda: lines_in(out) > before or process.poll() is not None)  # noqa: B023
        workers = psutil.Process(process.pid).children() if process.poll() is None else []
        time.sleep(dice.uniform(0, 0.02))
        process.kill()
        process.communicate()
        wait_until(lambda: all(map(is_gone, workers)))  # noqa: B023
    assert imgfilter("extract", shots, "-o", out, "--min-size=49").returncode == 0
    assert [line["options"]["min_size"] for line in checked(out).values()] == [49] * INPUTS


DIES_AT_EACH_STEP = """
import os, sys
from pathlib import Path
from imgfilter import Extractor
from imgfilter.pipeline.work import work
from imgfilter.sources import find_sources
from imgfilter.store import Run, Task

def run(out, extractor, steps):
    def step(event, _):
        nonlocal steps
        if event in ("open", "os.mkdir", "os.remove", "os.rmdir", "os.rename") and (steps := steps - 1) == 0:
            os._exit(9)
    sys.addaudithook(step)
    with Run(out, extractor.options) as run:
        for source in find_sources(sys.argv[2:], extractor.options):
            if isinstance(task := run.plan(source), Task):
                run.store(task, *work(extractor, task.source))
    os._exit(0)

def forked(*arguments):
    return os.waitpid(os.fork() or run(*arguments), 0)[1]

old, new = Extractor(), Extractor(min_size=49)
old.extract(sys.argv[2])
for steps in range(1, 1000):
    out = Path(sys.argv[1], str(steps))
    forked(out, old, -1)
    died = forked(out, new, steps)
    assert forked(out, new, -1) == 0
    if not died:
        break
"""


def test_death_before_each_file_operation(shots, tmp_path):
    inputs = shots / "000.png", shots / "001.png"
    subprocess.run([sys.executable, "-c", DIES_AT_EACH_STEP, tmp_path, *inputs], check=True, cwd=ROOT)
    folders = list(tmp_path.iterdir())
    assert len(folders) > 15
    for out in folders:
        assert [line["options"]["min_size"] for line in checked(out).values()] == [49, 49]


def test_killed_worker_changes_nothing(shots, tmp_path):
    process = start(shots, "-o", tmp_path / "killed", "--jobs=2")
    wait_until(lambda: lines_in(tmp_path / "killed"))
    psutil.Process(process.pid).children()[0].kill()
    assert process.wait() == 0
    imgfilter("extract", shots, "-o", tmp_path / "calm", "--jobs=1")
    assert checked(tmp_path / "killed").keys() == checked(tmp_path / "calm").keys()
    assert sorted(map(str, timeless(tmp_path / "killed"))) == sorted(map(str, timeless(tmp_path / "calm")))


def test_input_that_kills_its_worker(shots, tmp_path):
    deadly = (
        "import os, imgfilter.cli, imgfilter.sources as s; real = s.FileSource.open;"
        "s.FileSource.open = lambda self: os.abort() if '001' in self.name else real(self); imgfilter.cli.main()"
    )
    inputs = sorted(shots.iterdir())[:5]
    subprocess.run([sys.executable, "-c", deadly, "extract", *inputs, "-o", tmp_path, "--jobs=1"], cwd=tmp_path.parent)
    lines = checked(tmp_path)
    assert [lines[str(path)]["cause"] for path in inputs] == [None, "crash", None, None, None]


@pytest.mark.parametrize("limit", [20_000, 150_000], ids=["in a crop", "in a line"])
def test_full_disk(shots, tmp_path, limit):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    imgfilter("extract", shots / "000.png", "-o", tmp_path)
    result = imgfilter("extract", shots, "-o", tmp_path, preexec_fn=fill)
    assert result.returncode == 1
    assert "cannot be written" in result.stderr
    assert "Traceback" not in result.stderr
    assert 0 < len(checked(tmp_path)) < INPUTS
    assert imgfilter("extract", shots, "-o", tmp_path).returncode == 0
    assert len(checked(tmp_path)) == INPUTS


def test_a_file_system_that_fills_up(shots, tmp_path):
    small, out = tmp_path / "small", tmp_path / "out"
    small.mkdir()
    mounted = "unshare", "--map-root-user", "--mount", "sh", "-c"
    mount = f"mount -t tmpfs -o size=1m none {small}"
    if not shutil.which("unshare") or subprocess.run([*mounted, mount], capture_output=True).returncode:
        pytest.skip("this system does not let a process mount a file system of its own")
    script = f"{mount} && {sys.executable} -m imgfilter extract {shots} -o {small}/out; cp -a {small}/out {out}"
    assert "No space left on device" in subprocess.run([*mounted, script], capture_output=True, text=True).stderr
    assert 0 < len(checked(out)) < INPUTS
    assert imgfilter("extract", shots, "-o", out).returncode == 0
    assert len(checked(out)) == INPUTS


def test_second_run_is_refused_and_ctrl_c_is_clean(shots, tmp_path, site):
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    first = start(site.add("/stalled", None), "-o", tmp_path, "--timeout=100", start_new_session=True, preexec_fn=heed)
    wait_until(lambda: site.requests)
    second = imgfilter("extract", shots, "-o", tmp_path)
    family = psutil.Process(first.pid).children(recursive=True)
    os.killpg(first.pid, signal.SIGINT)
    assert (second.returncode, "another run" in second.stderr) == (2, True)
    assert "Traceback" not in first.communicate()[1]
    assert (first.returncode, records_in(tmp_path)) == (130, [])
    wait_until(lambda: all(map(is_gone, family)))


def test_batch_from_python_beside_other_threads(shots, tmp_path, site):
    """The site's thread rules out forking, so this worker is spawned, as on macOS and Windows."""
    assert Batch([shots / "000.png"], tmp_path, Options(), jobs=1).run()["pictures"] == 1
