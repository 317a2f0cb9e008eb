"""Inputs as people have them."""

import io
import pickle
from pathlib import Path

import pytest

from imgfilter import Extractor, Options
from imgfilter.sources import find_sources
from tests.capture.pages import img, page, png, shown

A, B = "https://a.test/x?p=1,2", "https://b.test/"


def names(*inputs, **settings):
    sources = list(find_sources(map(str, inputs), Options(**settings)))
    assert pickle.loads(pickle.dumps(sources)) == sources
    return [getattr(source, "cause", source.name) for source in sources]


def test_a_folder_gives_its_pages_and_screenshots(tmp_path, monkeypatch):
    wanted = ["a.HTML", "b/a.PNG", "b/图.jpg", "my_files/c.png", "saved"]
    for name in [*wanted, "a_files/d.png", "notes.txt", ".git/e.png", "out/.imgfilter", "out/f.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("Content-Type: multipart/related" if name == "saved" else "text")
    (tmp_path / "b/circle").symlink_to(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert names(".") == wanted
    assert names("out") == ["an output folder"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", f"# pages\r\n{A}\r\n\r\n  {B}  "),
        ("a.csv", f'id,URL\n1,"{A}"\n,\n2,{B}\n'),
        ("a.CSV", f"My pages\n\nid;Url;image\n1;{A};{B}a.png\n2;{B};\n"),
        ("a.csv", f"{A}\n{B}\n"),
        ("a.csv", f"url\n{A}\n{B}\n"),
        ("a.csv", f'标题,地址\n一,"{A}"\n二,{B}\n'),
        ("a.tsv", f"1\t{A}\n2\t{B}\n"),
        ("a.jsonl", f'{{"id": 1, "url": "{A}"}}\n\n"{B}"\n'),
    ],
)
def test_lists(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert names(tmp_path / name) == [A, B]


def test_an_ambiguous_list_needs_its_column(tmp_path):
    (tmp_path / "a.csv").write_text(f"old,new\n{B}1,{B}2\n")
    assert names(tmp_path / "a.csv") == names(tmp_path / "a.csv", column="other") == ["no such column"]
    assert names(tmp_path / "a.csv", column="New") == [f"{B}2"]


def test_a_bad_line_costs_one_source(tmp_path):
    (tmp_path / "a.jsonl").write_text(f'{{"url": \n{{"path": "a.png"}}\n"gopher://a.test/"\n"http://[x"\n"{B}"')
    (tmp_path / "a.png").touch()
    assert names(tmp_path / "a.jsonl") == ["bad list", str(tmp_path / "a.png"), "bad URL", "bad URL", B]


def test_standard_input(monkeypatch, extractor, site):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{A}\n{B}".encode())))
    assert names("-") == [A, B]
    site.add("/in/1.png", png(1))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(page("<img src=1.png>").encode())))
    (source,) = find_sources(["-"], Options(base_url=f"{site.url}/in/page"))
    assert shown(extractor.extract(source)) == [1]
    assert site.paths == ["/in/1.png"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.html", None, "no such file"),
        ("a.html", b"", "empty file"),
        ("a.mhtml", b"Content-Type: multipart/related; boundary=b\n\n--b\n\n<p>cut", "damaged archive"),
        ("a.mhtml", b"Content-Type: multipart/related; boundary=b\n\n--b--", "damaged archive"),
        ("a.png", png(1)[:200], "damaged or truncated image"),
        ("a.7z", b"7z\xbc\xaf\x27\x1c\0\4", "unsupported format"),
        ("a.bin", b"\0\1\2", "not an image"),
    ],
)
def test_a_bad_file_is_an_error_record(extractor, tmp_path, name, data, cause):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    record = extractor.extract(tmp_path / name)
    assert (record.status, record.cause) == ("error", cause)
    assert name in record.error


@pytest.mark.parametrize(
    ("encoding", "title"), [("gbk", "苍鹭"), ("big5", "蒼鷺"), ("shift_jis", "アオサギ"), ("utf-16", "苍鹭")]
)
def test_a_saved_page(extractor, tmp_path, encoding, title):
    files = tmp_path / "我的 #1 页面_files"
    files.mkdir()
    (files / "图 1.png").write_bytes(png(1))
    (files / "2").write_bytes(png(2))
    (files / "a.css").write_text("div { width: 200px; height: 120px; margin: 9px; background: url(2) }")
    (files / "a.js.下载").write_text(f"document.write('{img(3)}')")
    link = "./我的 %231 页面_files".encode("ascii", "xmlcharrefreplace").decode()
    html = f"""<meta charset={encoding}><title>{title}</title><link rel=stylesheet href="{link}/a.css">
        <img src="{link}/&#22270; 1.png"><div></div><script src="{link}/a.js.&#19979;&#36733;"></script>"""
    path = tmp_path / "我的 #1 页面.html"
    path.write_bytes(html.encode(encoding))
    record = extractor.extract(path.as_uri())
    assert (shown(record), record.article.title, record.url, record.missing) == ([1, 2, 3], title, path.as_uri(), 0)
    assert [picture.original.body for picture in record.pictures] == [png(1), png(2), png(3)]
    assert Path(record.pack("a").line["pictures"][1]["original"]["file"]).suffix == ".png"


@pytest.mark.parametrize("ending", [b"\r\n", b"\n", b"\r"])
def test_an_archive_under_any_name_and_line_ending(extractor, site, tmp_path, ending):
    site.add("/1.png", png(1))
    url = site.add("/", page("<p>苍鹭站在河里。</p><img src=/1.png>"))
    (tmp_path / "saved.txt").write_bytes(extractor.extract(url).mhtml.replace(b"\r\n", ending))
    (source,) = find_sources([str(tmp_path / "saved.txt")], Options())
    record = extractor.extract(source)
    assert (shown(record), record.url, record.pictures[0].original.body) == ([1], url, png(1))
    assert "苍鹭站在河里。" in record.article.text
    assert "苍鹭站在河里。" in Extractor(text_only=True).extract(source).article.text


def test_a_local_page_runs_its_modules(extractor, tmp_path):
    (tmp_path / "main.js").write_text("import { html } from './part.js'; document.body.innerHTML += html")
    (tmp_path / "part.js").write_text(f"export const html = '{img(2)}'")
    (tmp_path / "1.png").write_bytes(png(1))
    (tmp_path / "a.html").write_text(page("<img crossorigin src=1.png><script type=module src=main.js></script>"))
    assert shown(extractor.extract(tmp_path / "a.html")) == [1, 2]


def test_table_with_a_line_break_in_a_cell(tmp_path):
    (tmp_path / "list.csv").write_text('name,url\n"two\nlines",https://site.test/a\nb,https://site.test/b\n')
    names = [source.name for source in find_sources([tmp_path / "list.csv"], Options())]
    assert names == ["https://site.test/a", "https://site.test/b"]
