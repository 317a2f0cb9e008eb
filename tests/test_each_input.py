"""The main job on each kind of input. `make test-lowest` runs this on the lowest versions that we declare."""

import gzip
import io
import zipfile

import brotli
import pyarrow.parquet
from PIL import Image

from imgfilter import Results
from imgfilter.net.codings import zstd
from tests.batch.archives import response, story, write
from tests.batch.inputs import screenshot
from tests.capture.pages import png
from tests.command import ROOT, imgfilter


def test_each_kind_of_input_gives_its_picture_and_its_text(tmp_path, site):
    (folder := tmp_path / "inputs").mkdir()
    pages = [story(seed, "<img src=1.png alt=Harbour>") for seed in range(7)]
    with Image.open(screenshot(folder / "shot.png", 0)) as shot:
        shot.save(folder / "shot.tiff", save_all=True, append_images=[shot])
        shot.save(folder / "shot.jpg", quality=95)
        shot.save(folder / "scan.pdf", resolution=192)
    (folder / "saved_files").mkdir()
    (folder / "saved_files" / "1.png").write_bytes(png(1))
    (folder / "saved.html").write_bytes(pages[0].replace("1.png", "saved_files/1.png").encode("utf-16"))
    picture = response("/1.png", png(1), "image/png")
    write(folder / "a.warc.gz", response("/a", brotli.compress(pages[1].encode()), "text/html", "Content-Encoding: br"))
    (folder / "b.warc.zst").write_bytes(zstd.compress(response("/b", pages[2])) + zstd.compress(picture))
    with zipfile.ZipFile(folder / "c.wacz", "w") as package:
        package.writestr("archive/data.warc.gz", gzip.compress(response("/c", pages[3])))
    site.add("/1.png", png(1))
    urls = [site.add(f"/{seed}", pages[seed]) for seed in (4, 5, 6)]
    (tmp_path / "list.csv").write_text(f"url;caption\n{urls[1]};\n{site.url}/1.png;A harbour\n")
    sitemap = site.add("/sitemap.xml", f"<urlset><url><loc>{urls[2]}</loc></url></urlset>")
    imgfilter("extract", urls[0], "--keep-page", "-o", tmp_path / "kept")
    (folder / "kept.mhtml").write_bytes(Results(tmp_path / "kept").pages()[0].mhtml_file.body)

    for out, flags in (tmp_path / "out", []), (tmp_path / "plain", ["--no-browser", "--shared-disk"]):
        done = imgfilter("extract", folder, urls[0], tmp_path / "list.csv", sitemap, *flags, "-o", out)
        assert done.returncode == 0, done.stderr
        records = Results(out).pages(duplicates=True)
        assert [len(record.pictures) for record in records] == [1] * 14
        assert sum(record.article is not None and "Story" in record.article.title for record in records) == 8
        imgfilter("export", out, "--where=harbour", "--format=parquet", "-o", out / "set")
        (image,) = pyarrow.parquet.read_table(out / "set" / "pictures-000000.parquet")["image"].to_pylist()
        assert Image.open(io.BytesIO(image["bytes"])).size == Image.open(io.BytesIO(png(1))).size
    assert imgfilter("search", out, '"story 5"').stdout.startswith(urls[1])
    assert imgfilter("split", folder / "saved.html", "-o", tmp_path / "split").returncode == 0
    assert imgfilter("extract", ROOT / "tests" / "pictures" / "turned-p3.heic", "-o", out).returncode == 0
