"""A real Dask cluster, on loopback."""

import os
import shutil
from unittest import mock

import pytest

from bench.batch import dask_cluster
from tests.batch.inputs import checked, lines_in, screenshots, start, timeless, wait_until
from tests.batch.test_warc import crawl, wget
from tests.capture.pages import page, png
from tests.command import SAMPLES, imgfilter

pytest.importorskip("distributed")


def test_same_records_with_a_killed_worker(site, tmp_path):
    folder = screenshots(tmp_path / "in", 40)
    shutil.move(wget(tmp_path, "crawl", *crawl(site)), folder)
    (folder / "page_files").mkdir()
    (folder / "page_files" / "图 1.png").write_bytes(png(11))
    (folder / "page_files" / "2.png").write_bytes(png(12))
    script = "<script>document.write('<img s' + 'rc=page_files/' + 2 + '.png>')</script>"
    (folder / "page.html").write_text(page(f'<meta charset=utf-8><img src="page_files/图 1.png">{script}'), "utf-8")
    (folder / "broken.png").write_bytes(b"broken")
    inputs = folder, SAMPLES / "pages" / "journal.html", "--offline", "--originals"
    imgfilter("extract", *inputs, "-o", tmp_path / "local")
    # These workers die if they touch an input or the output.
    guard = tmp_path / "guard.py"
    guard.write_text(
        f"import os, sys\nOURS = {(str(folder), str(SAMPLES), str(tmp_path / 'remote'))!r}\n"
        "sys.addaudithook(lambda event, about: event == 'open' and str(about[0]).startswith(OURS) and os._exit(1))"
    )
    with dask_cluster(2, f"--preload={guard}") as (address, workers):
        process = start(*inputs, "-o", tmp_path / "remote", "--scheduler", address)
        wait_until(lambda: lines_in(tmp_path / "remote") >= 3)
        workers[0].kill()
        assert "48 ok, 1 error" in process.communicate(timeout=200)[1]
    assert len(checked(tmp_path / "remote")[str(folder / "page.html")]["pictures"]) == 2
    assert sorted(map(str, timeless(tmp_path / "remote"))) == sorted(map(str, timeless(tmp_path / "local")))


def test_input_that_kills_its_workers(tmp_path):
    folder, deadly = screenshots(tmp_path / "in", 3), tmp_path / "deadly.py"
    deadly.write_text(
        "import os, imgfilter.sources.files as b\nfrom imgfilter.sources.files import open_bytes as real\n"
        "b.open_bytes = lambda name, *rest, real=real: os._exit(1) if '001.png' in name else real(name, *rest)"
    )
    patience = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}  # so it kills two: once, and once on trial
    with mock.patch.dict(os.environ, patience), dask_cluster(3, f"--preload={deadly}") as (address, _):
        imgfilter("extract", folder, "-o", tmp_path / "out", "--scheduler", address)
    assert [line["cause"] for _, line in sorted(checked(tmp_path / "out").items())] == [None, "crash", None]
