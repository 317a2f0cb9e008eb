"""Workers that read and write for themselves: on a shared disk, and on a real MinIO server with a real Dask cluster."""

import gzip
import os
import shutil
import socket
import subprocess

import pyarrow.parquet
import pytest

from bench.batch import dask_cluster
from imgfilter import Results
from imgfilter.places import as_path
from tests.batch.archives import SITE, record, response, story, write
from tests.batch.inputs import screenshot, start, wait_until
from tests.capture.pages import png, shown
from tests.command import ROOT, imgfilter

MINIO = shutil.which("minio", path=f"{ROOT / '.venv' / 'minio' / 'bin'}{os.pathsep}{os.environ['PATH']}")


def html_crawl(folder, files, pages):
    """The first page of each file is the same story, on another site."""

    def page(file, number):
        html = story(
            file * pages + number if number else 0, f"<img src=/{number}.png width=300 height=200 alt='Photo {number}'>"
        )
        return response(f"http://site{file}.test/{number}", html)

    return [
        write(folder / f"{file}.warc.gz", *(page(file, number) for number in range(pages))) for file in range(files)
    ]


def manifests(out):
    return {path.name: path.read_bytes() for path in (out / "parts").glob("*.json")}


def test_a_rerun_does_only_what_is_missing_and_destroys_nothing(tmp_path):
    out, shots = tmp_path / "out", [screenshot(tmp_path / f"{seed}.png", seed) for seed in (0, 1)]
    command = "extract", *html_crawl(tmp_path, 2, 3), *shots, "--no-browser", "--shared-disk", "-o", out
    assert "8 pictures from 8 inputs" in imgfilter(*command).stderr
    first, results = manifests(out), Results(out)
    assert (len(first), len(results.pages()), len(results.pages(duplicates=True))) == (3, 7, 8)
    assert sorted(path.suffix for path in (out / "parts").iterdir()) == [".gz"] * 3 + [".json"] * 3 + [".tar"]

    (archive,) = (out / "parts").glob("*.tar")
    archive.write_bytes(archive.read_bytes().replace(b"IDAT", b"idat", 1))
    assert imgfilter("export", out, "--format=imagefolder").returncode == 1
    assert "already done: 6" in imgfilter(*command).stderr
    assert sum(first[name] == text for name, text in manifests(out).items()) == 2
    assert [picture.pixels.shape for picture in results.pictures(where="has:file")] == [(180, 240, 3)] * 2

    assert "moved to the history: 8" in imgfilter(*command, "--min-size=999").stderr
    assert not results.pictures()
    assert "restored from the history: 8" in imgfilter(*command).stderr
    assert "Deleted 8 replaced records" in imgfilter("prune", out).stderr
    assert (len(list((out / "parts").iterdir())), len(results.pictures())) == (7, 8)


def test_a_page_meets_its_pictures_in_other_files(tmp_path):
    archives = [
        write(tmp_path / "0.warc.gz", response("/a", story(1, "<img src=/1.png>"), Payload_Digest="sha1:A")),
        write(
            tmp_path / "1.warc.gz",
            response("/1.png", png(1), "image/png"),
            record("revisit", f"{SITE}/b", Payload_Digest="sha1:A"),
        ),
        write(tmp_path / "2.warc.gz", record("metadata", "metadata://log", b"done")),
    ]
    command = "extract", *archives, "--no-browser", "--shared-disk", "-o", tmp_path / "out"
    assert "2 pictures from 2 inputs" in imgfilter(*command).stderr
    assert [shown(page) for page in Results(tmp_path / "out").pages()] == [[1]]
    assert "already done: 2" in imgfilter(*command).stderr


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    if not MINIO:
        pytest.skip("needs MinIO; see .ci/run")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    # With these, neither the client nor the server looks beyond loopback for credentials or updates.
    settings = {
        **{"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "tester-secret", "AWS_DEFAULT_REGION": "us-east-1"},
        **{"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}", "AWS_EC2_METADATA_DISABLED": "true"},
        **{
            "MINIO_ROOT_USER": "tester",
            "MINIO_ROOT_PASSWORD": "tester-secret",
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
        },
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "minio" / "crawl").mkdir(parents=True)
    command = [
        MINIO,
        "server",
        "--quiet",
        "--address",
        f"127.0.0.1:{port}",
        "--certs-dir",
        tmp_path / "certs",
        tmp_path / "minio",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            wait_until((root := as_path("s3://crawl")).exists)
            yield root
        finally:
            server.kill()


def test_common_crawl_s_way_with_a_killed_worker_and_a_killed_client(bucket, tmp_path):
    pytest.importorskip("distributed")
    files, pages, out = 8, 60, bucket / "out"
    for path in html_crawl(tmp_path, files, pages):
        (bucket / "data" / path.name).write_bytes(path.read_bytes())
    (tmp_path / "warc.paths.gz").write_bytes(
        gzip.compress("".join(f"data/{file}.warc.gz\n" for file in range(files)).encode())
    )
    (bucket / "shots" / "a.png").write_bytes(screenshot(tmp_path / "a.png", 0).read_bytes())
    (bucket / "shots" / "b.html").write_text(story(999, "<img src=b_files/1.png>"))
    (bucket / "shots" / "b_files" / "1.png").write_bytes(png(1))
    with dask_cluster(2) as (address, workers):
        command = (
            tmp_path / "warc.paths.gz",
            f"{bucket}shots",
            "--base-url=s3://crawl",
            "--no-browser",
            "-o",
            out,
            "--scheduler",
            address,
        )
        client = start(*command)
        wait_until(lambda: manifests(out))
        workers[0].kill()
        wait_until(lambda: len(manifests(out)) >= 3 or client.poll())
        assert client.poll() is None, client.stderr.read()
        client.kill()
        said = imgfilter("extract", *command).stderr
        assert f"from {files * pages + 2} inputs" in said
        assert all(note in said for note in ("already done", f"parts: {files + 1}")), said
        exported = imgfilter(
            "export", out, "--format=parquet", "--where=has:file", "--scheduler", address, "-o", bucket / "set"
        )
    assert "Exported 2 pictures" in exported.stderr
    with (bucket / "set" / "pictures-000000.parquet").open("rb") as file:
        assert png(1) in [image["bytes"] for image in pyarrow.parquet.read_table(file)["image"].to_pylist()]
    with Results(out) as results:
        sources = [record.source for record in results.pages(duplicates=True)]
        assert len(sources) == len(set(sources)) == files * pages + 2
        assert len(results.pages()) == len(sources) - (files - 1)
    assert imgfilter("search", out, "site:site3.test", "-n1").stdout.startswith("http://site3.test/")
    assert imgfilter("extract", bucket / "data" / "0.warc.gz", "--text-only", "-o", tmp_path / "local").returncode == 0
    assert len(Results(tmp_path / "local").pages()) == pages
