"""Secrets go to one site, a stranger's list opens nothing private, and nothing that we write holds a credential."""

import os
import time

import psutil
import pytest

from imgfilter import ArgumentError, Extractor, extract
from imgfilter.credentials import masked_url
from tests.batch.archives import story
from tests.batch.inputs import checked
from tests.capture.pages import page, png, shown
from tests.command import imgfilter

TOKEN = "s3cretT0ken" * 9  # long enough for MHTML to break it over lines
MODES = pytest.mark.parametrize("flags", [(), ("--no-browser",)], ids=["browser", "no browser"])


@MODES
def test_a_secret_goes_to_one_site(site, other_site, tmp_path, flags):
    (tmp_path / "urls.txt").write_text(f"{site.add('/', story(1))}\n{other_site.add('/', story(2))}")
    command = "extract", tmp_path / "urls.txt", "-o", tmp_path / "out", "--allow-private", "--ignore-robots", *flags
    secrets = "--header=Authorization: Bearer x", "--cookie=session=y", "--header=Accept-Language: zh"
    refused = imgfilter(*command, *secrets)
    assert (refused.returncode, "--login-site" in refused.stderr, site.requests, other_site.requests) == (
        2,
        True,
        [],
        [],
    )
    assert not (tmp_path / "out").exists()
    assert imgfilter(*command, *secrets, "--login-site", site.url).returncode == 0
    sent = [
        [each.requests[0][1][name] for name in ("authorization", "cookie", "accept-language")]
        for each in (site, other_site)
    ]
    assert sent == [["Bearer x", "session=y", "zh"], [None, None, "zh"]]


def test_an_extractor_refuses_a_second_site(site, other_site):
    with Extractor(cookie="session=y", text_only=True) as extractor:
        assert extractor.extract(site.add("/", story(1))).status == "ok"
        with pytest.raises(ArgumentError, match="one site only"):
            extractor.extract(other_site.add("/", story(1)))
    assert other_site.requests == []


@MODES
def test_a_list_opens_a_private_host_only_if_it_was_named(site, other_site, tmp_path, flags):
    urls = site.add("/a", story(1)), other_site.add("/b", story(2)), other_site.url.replace("127.0.0.2", "2130706434")
    (tmp_path / "urls.txt").write_text("\n".join(urls))
    imgfilter("extract", tmp_path / "urls.txt", site.add("/named", story(3)), "-o", tmp_path / "out", *flags)
    lines = checked(tmp_path / "out")
    assert ([lines[url]["cause"] for url in urls[:2]], lines[urls[2]]["status"]) == ([None, "private address"], "error")
    assert other_site.requests == []


def test_a_local_page_gets_only_what_pages_are_made_of(tmp_path):
    for name in "passwords.txt", "credentials", "keys.json", "notes.md":
        (tmp_path / name).write_text("leaked = 'hunter2'")
    (tmp_path / "link.html").symlink_to(tmp_path / "passwords.txt")
    (tmp_path / "style.css").write_text("hunter2")
    (tmp_path / "1").write_bytes(png(1))
    names = "passwords.txt", "credentials", "keys.json", "notes.md", "link.html", "style.css"
    uses = "<iframe src={0}></iframe><object data={0}></object><embed src={0}>"
    uses += "<script src={0}></script><video src={0}></video>"
    body = "".join(map(uses.format, names)) + "<p><img src=1><script>document.write(window.leaked ?? '')</script>"
    (tmp_path / "a.html").write_text(page(body))
    record = extract(tmp_path / "a.html", offline=True, originals=True, keep_page=True)
    line, files = record.pack("a")
    assert b"hunter2" not in f"{line}{record.article.page_text}".encode() + b"".join(files.values())
    assert 1 in shown(record)


def test_credentials_are_masked_in_all_that_is_written(site, tmp_path):
    site.add("/1.png", png(1))
    url = site.add(
        "/", story(1, f"<p><a href='?access_token={TOKEN}&page=2'><img src='1.png?access_token={TOKEN}'></a>")
    )
    out = tmp_path / "out"
    command = "extract", f"{url}?access_token={TOKEN}", f"{url}gone?api_key={TOKEN}", "--keep-page", "-o", out
    said = imgfilter(*command).stderr
    base = url.replace("//", f"//me:{TOKEN}@")
    said += imgfilter("extract", "-", "--base-url", base, "-o", out, input=story(2, "<img src=1.png>")).stderr
    for form in "csv", "markdown":
        imgfilter("export", out, "--format", form, "--duplicates")
    imgfilter("split", f"{url}?access_token={TOKEN}", "-o", tmp_path / "split")
    written = b"".join(path.read_bytes().replace(b"=\r\n", b"") for path in tmp_path.rglob("*") if path.is_file())
    assert TOKEN[:22].encode() not in written + said.encode() + str(list(tmp_path.rglob("*"))).encode()
    assert [
        each["url"]
        for record in checked(out, others=["search.sqlite"], exports=True).values()
        for each in record["pictures"]
    ] == [
        f"{url}1.png?access_token=REDACTED",
        f"{url}1.png",
    ]
    assert "already done: 1" in imgfilter(*command).stderr


def test_urls_that_differ_only_in_a_secret_are_two_inputs(site, tmp_path):
    url = site.add("/", story(1))
    command = "extract", f"{url}?api_key=a", f"{url}?api_key=b", "--text-only", "-o", tmp_path
    imgfilter(*command)
    assert (len(checked(tmp_path)), "already done: 2" in imgfilter(*command).stderr) == (2, True)
    assert masked_url(f"{url}?token=a") != masked_url(f"{url}?token=b")
    assert masked_url(plain := f"{url}?key=heron&sid=12&q=%E6%89%8B") == plain


@pytest.mark.parametrize("text_only", [False, True])
def test_cookies_txt_as_curl_takes_it(site, tmp_path, text_only, caplog):
    expiries = {"fraction": time.time() + 99.5, "chromium": 15_000_000_000_000_000, "session": 0, "expired": 1000}
    lines = [f"127.0.0.1\tFALSE\t/\tFALSE\t{expiry}\t{name}\t1" for name, expiry in expiries.items()]
    lines += [
        "not a cookie",
        "#HttpOnly_127.0.0.1\tfalse\t/\tfalse\t0\tempty",
        "127.0.0.1\tFALSE\t/else\tFALSE\t0\tpath\t1",
    ]
    (tmp_path / "cookies.txt").write_text("\r\n".join(lines))
    assert extract(site.add("/", story(1)), storage_state=tmp_path / "cookies.txt", text_only=text_only).status == "ok"
    assert sorted(site.requests[0][1]["cookie"].split("; ")) == ["chromium=1", "empty=", "fraction=1", "session=1"]
    assert "line 5 is not a cookie" in caplog.text


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="only root can become another user")
def test_root_s_browser_is_not_root():
    before = set(psutil.Process().children(recursive=True))
    with Extractor() as extractor:
        extractor.extract("<p>Words.")
        started = set(psutil.Process().children(recursive=True)) - before
        assert {
            each.uids().effective
            for each in started
            if each.status() != psutil.STATUS_ZOMBIE and "--remote-debugging-pipe" in " ".join(each.cmdline())
        } == {65534}
    assert "the browser runs as the unprivileged user" in imgfilter("doctor").stdout
