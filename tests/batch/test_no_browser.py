"""Pictures from the stored HTML, and lists of pictures' own URLs."""

import io
import os
import threading
import time

import pyarrow.parquet
import pytest
from PIL import Image

from imgfilter import Results, extract
from imgfilter.exports import export
from tests.batch.archives import response, story, write
from tests.batch.test_hosts import scripted
from tests.capture.pages import png, shown
from tests.command import imgfilter

NO_BROWSER = os.environ | {"IMGFILTER_BROWSER": "/none"}


def figure(url, attributes=""):
    return f'<figure><img src="{url}" alt="A heron" {attributes}><figcaption>At dawn</figcaption></figure>'


def test_a_live_page_s_pictures_are_downloaded_and_each_fails_alone(site, other_site):
    bomb = io.BytesIO()
    Image.new("1", (15_000, 15_000)).save(bomb, "PNG")
    site.add("/robots.txt", "User-agent: *\nDisallow: /private")
    files = {
        "1.png": png(1),
        "html.png": "<p>Gone",
        "cut.png": png(2)[:300],
        "bomb.png": bomb.getvalue(),
        "private.png": png(3),
    }
    for name, body in files.items():
        site.add(f"/{name}", body)
    site.add("/shy.png", png(4), x_robots_tag="noimageai")
    pictures = "".join(map(figure, [*files, "shy.png", other_site.add("/5.png", png(5))])) + figure(
        "icon.png", "width=20 height=20"
    )
    record = extract(site.add("/", story(1, pictures)), no_browser=True)
    (picture,) = record.pictures
    assert (shown(record), picture.box, picture.caption, picture.role, picture.position) == (
        [1],
        None,
        "At dawn",
        "content",
        9,
    )
    causes = ["not an image", "damaged or truncated image", "too large", "robots.txt", "private address"]
    assert ([each.cause for each in record.failed_pictures], "1 of the pictures" in record.skipped) == (causes, True)
    assert ({"/private.png", "/icon.png"} & set(site.paths), other_site.paths) == (set(), [])


def test_nothing_is_fetched_that_the_text_rules_out(site):
    url = site.add("/", story(1, figure("1.png") + "<p><img src=2.png alt='A stork'>"))
    for seed in 1, 2:
        site.add(f"/{seed}.png", png(seed))
    assert extract(url, "nonesuch", no_browser=True).status == "filtered"
    assert shown(extract(url, no_browser=True, where="stork width>100")) == [2]
    assert site.paths == ["/", "/", "/robots.txt", "/2.png"]


@pytest.mark.parametrize("flags", [(), ("--no-browser",)], ids=["browser", "no browser"])
def test_an_archive_asks_only_under_fetch_missing_and_once(site, tmp_path, flags):
    under_way, most, lock = [], [], threading.Lock()

    def slowly(path):
        with lock:
            under_way.append(path)
            most.append(len(under_way))
        time.sleep(0.05)
        under_way.remove(path)

    scripted(site, slowly)
    urls = [site.add(f"/{seed}.png", png(seed)) for seed in range(5)]
    archive = write(
        tmp_path / "a.warc.gz",
        *(response(f"/{seed}", story(seed, figure(urls[0]) + figure(urls[seed]))) for seed in range(1, 5)),
    )
    command = "extract", archive, "--allow-private", "--per-host=1", "-o", tmp_path / "out", *flags
    imgfilter(*command)
    assert site.paths == []
    if flags:
        rows = pyarrow.parquet.read_table(
            next(export(Results(tmp_path / "out"), "parquet", tmp_path / "set").path.glob("*.parquet"))
        )
        assert (rows["url"].to_pylist(), set(rows["caption"].to_pylist()), rows["image"].null_count) == (
            urls,
            {"At dawn"},
            5,
        )
    imgfilter(*command, "--fetch-missing")
    assert (sorted(site.paths), max(most)) == ([f"/{seed}.png" for seed in range(5)] + ["/robots.txt"], 1)
    assert [shown(record) for record in Results(tmp_path / "out").pages()] == [[0, seed] for seed in range(1, 5)]


def test_a_list_of_pictures_gives_their_files_and_captions(site, tmp_path):
    Image.open(io.BytesIO(png(1, 2000, 1200))).save(photo := io.BytesIO(), "JPEG")
    rows = {
        site.add("/a.jpg", photo.getvalue()): "A heron, at dawn",
        site.add("/get", png(2), content_type="binary/octet-stream"): "鹭",
    }
    (tmp_path / "list.tsv").write_text(
        "caption\turl\n" + "".join(f"{caption}\t{url}\n" for url, caption in rows.items()), "utf-8"
    )
    assert (
        imgfilter(
            "extract", tmp_path / "list.tsv", "--allow-private", "-o", tmp_path / "out", env=NO_BROWSER
        ).returncode
        == 0
    )
    first, second = Results(tmp_path / "out").pictures()
    assert (first.crop.body, first.size, first.box, first.file[-4:]) == (photo.getvalue(), (2000, 1200), None, ".jpg")
    assert {first.url: first.caption, second.url: second.caption} == rows


def test_a_picture_at_a_plain_url_is_no_page(site):
    record = extract(site.add("/get", png(2, 2000, 1200), content_type="image/png"))
    assert [(picture.size, picture.box) for picture in record.pictures] == [((2000, 1200), None)]
