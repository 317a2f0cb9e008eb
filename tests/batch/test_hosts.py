"""Manners towards servers."""

import threading
import time

import pytest

from tests.batch.inputs import checked
from tests.command import imgfilter


def scripted(site, before):
    """Call `before(path)` ahead of each answer."""
    answer = site._answer
    site._answer = lambda handler: (before(handler.path), answer(handler))


@pytest.mark.parametrize("flags", [(), ("--text-only",)], ids=["browser", "text"])
def test_retries_honour_retry_after(site, tmp_path, flags):
    times = []

    def recover(path):
        if path == "/busy":
            times.append(time.monotonic())
            site.add(path, "<p>Now.", *([429] if len(times) == 1 else []), retry_after=2)

    scripted(site, recover)
    urls = [site.url + "/busy", site.add("/down", "", 503), site.url + "/absent"]
    imgfilter("extract", *urls, "-o", tmp_path, "--retries=1", *flags)
    lines = checked(tmp_path)
    assert [lines[url]["cause"] for url in urls] == [None, "HTTP 503", "HTTP 404"]
    assert times[1] - times[0] >= 2
    assert [site.paths.count(path) for path in ("/busy", "/down", "/absent", "/robots.txt")] == [2, 2, 1, 0]


def test_host_that_asks_for_hours_is_left_alone(site, tmp_path):
    urls = [site.add("/a", "", 503, retry_after=7200), site.add("/b", "<p>B")]
    imgfilter("extract", *urls, "-o", tmp_path, "--text-only", "--per-host=1")
    assert [line["cause"] for line in checked(tmp_path).values()] == ["HTTP 503", "host is resting"]
    assert site.paths == ["/a"]


def test_limit_per_host(site, tmp_path):
    now, most, lock = [], [0], threading.Lock()

    def linger(path):
        with lock:
            now.append(path)
            most[0] = max(most[0], len(now))
        time.sleep(0.2)
        now.remove(path)

    scripted(site, linger)
    urls = [site.add(f"/{number}", "<p>Here.") for number in range(8)]
    assert imgfilter("extract", *urls, "-o", tmp_path, "--text-only", "--jobs=2").returncode == 0
    assert most == [2]


def test_robots_txt_for_lists(site, other_site, tmp_path):
    site.add("/robots.txt", "User-agent: *\nDisallow: /private\nAllow: /private/but$")
    other_site.add("/robots.txt", "", 503)
    urls = [
        *(site.add(path, "<p>Here.") for path in ("/a", "/private/a", "/private/but")),
        other_site.add("/a", "<p>A"),
    ]
    (tmp_path / "urls.txt").write_text("\n".join(urls))
    command = "extract", tmp_path / "urls.txt", "-o", tmp_path / "out", "--text-only", "--retries=0", "--allow-private"
    imgfilter(*command)
    assert [line["cause"] for line in checked(tmp_path / "out").values()] == [None, "robots.txt", None, "HTTP 503"]
    assert sorted(site.paths) == ["/a", "/private/but", "/robots.txt"]
    assert other_site.paths == ["/robots.txt"]
    result = imgfilter(*command, "--ignore-robots")
    assert (result.returncode, "already done: 2" in result.stderr) == (0, True)


def test_failure_does_not_replace_a_good_record(site, tmp_path):
    command = "extract", site.add("/a", "<p>Here."), "-o", tmp_path, "--text-only"
    imgfilter(*command)
    before = checked(tmp_path)
    result = imgfilter(*command, "--offline")
    assert (result.returncode, checked(tmp_path)) == (1, before)
    assert "keep their earlier records: 1" in result.stderr
