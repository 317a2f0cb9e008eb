"""The extractor inside other programs, and the browser's life and death."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import imgfilter
from imgfilter.render import find_browser
from tests.capture.pages import img, page, png, shown

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def descendants(pid):
    """The command line of each process below `pid`."""
    found = {}
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, children.read_text().split()):
            found |= {child: Path(f"/proc/{child}/cmdline").read_text(), **descendants(child)}
    return found


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_threads_share_one_extractor(extractor):
    with ThreadPoolExecutor(4) as pool:
        records = pool.map(extractor.extract, [page(img(seed)) for seed in range(6)])
    assert [shown(record) for record in records] == [[seed] for seed in range(6)]


def test_inside_a_running_loop():
    async def main():
        async with imgfilter.Extractor() as extractor:
            awaited = await asyncio.gather(*(extractor.aextract(page(img(seed))) for seed in (1, 2)))
            return [*awaited, extractor.extract(page(img(3)))]

    assert [shown(record) for record in asyncio.run(main())] == [[1], [2], [3]]


def test_screenshots_and_text_need_no_browser(tmp_path):
    (tmp_path / "a.png").write_bytes(png(1))
    code = """import imgfilter, sys
assert imgfilter.extract(sys.argv[1]).status == imgfilter.extract("<p>Words", text_only=True).status == "ok"
assert "playwright" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.png"], check=True)


def test_the_browser_can_be_chosen(monkeypatch, tmp_path):
    monkeypatch.setenv("IMGFILTER_BROWSER", sys.executable)
    assert find_browser() == Path(sys.executable)
    monkeypatch.setenv("IMGFILTER_BROWSER", str(tmp_path / "none"))
    with pytest.raises(imgfilter.SetupError, match="IMGFILTER_BROWSER"):
        imgfilter.extract("<p>Words")


@linux_only
@pytest.mark.parametrize("victim", ["--type=renderer", "--remote-debugging-pipe"])
def test_a_crash_costs_one_record(site, victim):
    site.add("/stalled.js", None)
    before = descendants(os.getpid())
    with imgfilter.Extractor() as extractor, ThreadPoolExecutor() as pool:
        pending = pool.submit(extractor.extract, site.add("/", page("<script src=/stalled.js></script>")))
        until(lambda: "/stalled.js" in site.paths)
        for pid, command in descendants(os.getpid()).items():
            if pid not in before and victim in command:
                os.kill(pid, signal.SIGKILL)
        assert pending.result(10).cause == "crash"
        assert shown(extractor.extract(page(img(1)))) == [1]


@linux_only
def test_a_dead_driver_is_replaced():
    before = descendants(os.getpid())
    with imgfilter.Extractor(timeout=5) as extractor:
        extractor.extract(page(img(1)))
        (driver,) = (
            p for p, command in descendants(os.getpid()).items() if p not in before and "run-driver" in command
        )
        os.kill(driver, signal.SIGKILL)
        assert shown(extractor.extract(page(img(1)))) == [1]


@linux_only
@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL), (os.killpg, signal.SIGINT)]
)
def test_no_browser_outlives_us(site, send, number):
    url = site.add("/", "<script>fetch('/started'); setTimeout(() => { for (;;); }, 50)</script>")
    command = [sys.executable, "-c", "import imgfilter, sys; imgfilter.extract(sys.argv[1])", url]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        until(lambda: "/started" in site.paths)
        started = descendants(process.pid)
        send(process.pid, number)
        process.wait(10)
    assert len(started) > 2
    until(lambda: not any(map(is_running, started)))
