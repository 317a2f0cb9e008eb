"""The guards, tried on files and loopback servers that the tests set up."""

import json
import time

import pytest

from imgfilter import Extractor
from imgfilter.net import guard
from tests.capture.pages import gap, img, loopback_names, page, png, shown


def test_local_page_shows_its_own_folder_only(extractor, tmp_path):
    folder = tmp_path / "saved"
    (folder / ".hidden").mkdir(parents=True)
    for seed, path in enumerate(["saved/own.png", "outside.png", "saved/.dot.png", "saved/.hidden/a.png"], 1):
        (tmp_path / path).write_bytes(png(seed))
    (folder / "link.png").symlink_to(tmp_path / "outside.png")
    (folder / "up").symlink_to(tmp_path)
    outside = tmp_path / "outside.png"
    refused = ["../outside.png", "..%2foutside.png", "link.png", "up/outside.png", ".dot.png", ".hidden/a.png"]
    sources = ["own.png", *refused, outside.as_uri(), outside, f"%2f{outside}"]
    (folder / "page.html").write_text(
        page("".join(f'<img src="{s}"><iframe src="{s}"></iframe>' for s in sources[1:]) + "<img src=own.png>")
    )
    record = extractor.extract(folder / "page.html")
    assert shown(record) == [1]
    assert record.pictures[0].url == (folder / "own.png").as_uri()


def test_scripts_cannot_read_local_files(extractor, tmp_path):
    for name, data in {"a.txt": b"note", "a.html": b"<p>note", "a.png": png(1), "a.css": b"p{color:red}"}.items():
        (tmp_path / name).write_bytes(data)
    script = """<script>onload = async () => {
      const ways = [
        async () => (await fetch('a.txt')).text(),
        async () => (await fetch('a.html')).text(),
        () => frames[0].document.body.innerText,
        () => document.styleSheets[1].cssRules.length,
        () => { const c = new OffscreenCanvas(9, 9).getContext('2d');
                c.drawImage(i, 0, 0); c.getImageData(0, 0, 1, 1) },
      ];
      const results = await Promise.allSettled(ways.map(async (way) => way()));
      document.title = results.map(({ status }) => status).join(' ');
    }</script>"""
    body = "<link rel=stylesheet href=a.css><img id=i src=a.png><iframe src=a.html></iframe>"
    (tmp_path / "page.html").write_text(page(body + script))
    record = extractor.extract(tmp_path / "page.html")
    assert record.article.title.split() == ["rejected"] * 5
    assert shown(record) == [1]


def test_web_pages_and_archives_get_no_local_file(extractor, site, tmp_path):
    (tmp_path / "a.png").write_bytes(png(1))
    html = page(f"<img src={(tmp_path / 'a.png').as_uri()}><iframe src={(tmp_path / 'a.png').as_uri()}></iframe>")
    head = "Content-Type: multipart/related; boundary=b\n\n--b\nContent-Type: text/html\n"
    (tmp_path / "a.mht").write_text(
        f"{head}Content-Location: {tmp_path.as_uri()}/p.html\n\n{html}<img src=a.png>\n--b--\n"
    )
    assert shown(extractor.extract(site.add("/", html))) == []
    assert shown(extractor.extract(tmp_path / "a.mht")) == []


def test_saved_page_loads_from_public_hosts_unless_offline(extractor, extract, other_site, tmp_path, monkeypatch):
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.2")
    other_site.add("/1.png", png(1))
    (tmp_path / "page.html").write_text(page(f"<img src=http://h2.test:{other_site.port}/1.png>"))
    offline = extract(tmp_path / "page.html", offline=True)
    assert (shown(offline), offline.missing, other_site.paths) == ([], 1, [])
    assert shown(extractor.extract(tmp_path / "page.html")) == [1]


def test_archive_makes_no_request(extract, site, tmp_path):
    html = page(f"<img src={site.add('/1.png', png(1))}><iframe src={site.url}></iframe>")
    head = f"Content-Type: multipart/related; boundary=b\n\n--b\nContent-Type: text/html\nContent-Location: {site.url}/"
    (tmp_path / "a.mht").write_text(f"{head}\n\n{html}\n--b--\n")
    record = extract(tmp_path / "a.mht", allow_private=True)
    assert (shown(record), record.missing, site.paths) == ([], 1, [])


def test_no_way_leads_to_a_private_address(extractor, site, other_site):
    there, named = other_site.url, f"http://h2.test:{other_site.port}"
    site.add("/hop", status=302, location=f"{there}/redirected")
    site.add("/worker.js", f"fetch('{there}/worker')")
    body = f"""<img src={there}/img><img src={named}/named><img src=/hop><iframe src={there}/frame></iframe>
        <link rel=prefetch href={there}/prefetch><script>
        new WebSocket('{there.replace("http", "ws")}/socket'); new Worker('/worker.js'); open('{there}/popup');
        navigator.sendBeacon('{there}/beacon'); fetch('{there}/fetch'); setTimeout(() => 0, 300)</script>{img(1)}"""
    assert shown(extractor.extract(site.add("/", page(body)))) == [1]
    assert extractor.extract(f"{site.url}/hop").cause == "private address"
    assert other_site.paths == []


def test_a_local_page_reaches_loopback_only_when_allowed(extractor, extract, site):
    html = page(f"<img src={site.add('/1.png', png(1))}><img src=http://localhost:{site.port}/1.png>")
    assert (shown(extractor.extract(html)), site.paths) == ([], [])
    assert shown(extract(html, allow_private=True)) == [1, 1]


@pytest.mark.parametrize("text_only", [False, True])
def test_secrets_go_only_to_their_site(extract, site, other_site, tmp_path, text_only):
    cookie = {"name": "stored", "value": "s3cret", "domain": "127.0.0.1", "path": "/"}
    (tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie]}))
    site.add("/", status=302, location=other_site.add("/", page(f"<img src=/1.png><img src={site.url}/hop>")))
    site.add("/hop", status=302, location=f"{other_site.url}/2.png")
    secrets = {"header": ["X-Key: s3cret"], "cookie": ["given=s3cret"], "storage_state": str(tmp_path / "state.json")}
    record = extract(site.url.replace("//", "//me:s3cret@"), allow_private=True, text_only=text_only, **secrets)
    headers = site.requests[0][1]
    assert (headers["x-key"], headers["authorization"]) == ("s3cret", "Basic bWU6czNjcmV0")
    assert sorted(headers["cookie"].split("; ")) == ["given=s3cret", "stored=s3cret"]
    assert record.url == f"{other_site.url}/"
    assert not any("s3cret" in str(headers) or headers["authorization"] for _, headers in other_site.requests)
    assert "s3cret" not in json.dumps(record.pack("a").line) + repr(record.options)


def test_pages_share_no_state(extractor, site):
    script = """<script>document.title = `[${document.cookie}${localStorage.a ?? ''}]`;
        document.cookie = localStorage.a = 'a=1'</script>"""
    url = site.add("/", page(script))
    assert [extractor.extract(url).article.title for _ in range(2)] == ["[]", "[]"]


def test_proxy(extract, site):
    site.add("/1.png", png(1))
    site.add("/", page("<img src=/1.png>"))
    assert shown(extract("http://far.test/", proxy=site.url.replace("//", "//me:pass@"))) == [1]
    assert site.paths == ["http://far.test/", "http://far.test/1.png"]
    assert site.requests[0][1]["proxy-authorization"] == "Basic bWU6cGFzcw=="


@pytest.fixture(scope="module")
def hasty():
    with Extractor(timeout=4, resolver=loopback_names) as extractor:
        yield extractor


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"body": "<script>for (;;);</script>"}, "time-out"),
        ({"body": None}, "time-out"),
        ({"status": 302, "location": "/"}, "redirect loop"),
        ({"body": "<script>location.reload()</script>"}, "redirect loop"),
        ({"body": "data", "content_disposition": "attachment"}, "not a page"),
        ({"body": "Gone", "status": 404}, "HTTP 404"),
        ({"status": 500}, "HTTP 500"),
        ({"body": "<meta http-equiv=refresh content='0;/gone'>"}, "HTTP 404"),
    ],
)
def test_a_bad_page_costs_one_record(hasty, site, answer, cause):
    hasty.extract(page("The browser has started."))
    began = time.monotonic()
    record = hasty.extract(site.add("/", **answer))
    assert (record.status, record.cause) == ("error", cause)
    assert record.error.startswith(site.url)
    assert time.monotonic() - began < 8
    assert shown(hasty.extract(page(img(1)))) == [1]


def test_nuisances_cost_nothing(hasty, site):
    site.add("/stalled.png", None)
    script = "<script>alert(1); confirm(2); open('/'); onbeforeunload = () => 'stay'; JSON.stringify = null</script>"
    record = hasty.extract(site.add("/a", page(f"{script}{img(1)}{gap(9)}<img src=/stalled.png width=99 height=99>")))
    assert (shown(record), record.missing, len(record.failed_pictures)) == ([1], 1, 1)


def test_pop_ups_never_open(extractor, site):
    body = """<a id=link href=/link target=_blank>Link</a><form id=form action=/form target=_blank></form>
        <script>document.title = open('/script'); link.click(); form.submit(); setTimeout(() => 0, 300)</script>"""
    record = extractor.extract(site.add("/", page(body + img(1))))
    assert (shown(record), record.article.title) == ([1], "null")
    assert not {"/link", "/form", "/script"} & set(site.paths)


@pytest.mark.parametrize("text_only", [False, True])
def test_network_faults_are_named(site, text_only):
    with Extractor(text_only=text_only, resolver=loopback_names) as extractor:
        assert extractor.extract("http://nowhere.test/").cause == "unknown host"
        assert extractor.extract(site.add("/loop", status=302, location="/loop")).cause == "redirect loop"
        assert extractor.extract(f"{site.url}/gone").cause == "HTTP 404"
        site.close()
        assert extractor.extract(site.url).cause == "network"


def test_offline_refuses_a_url(extract, site):
    assert (extract(site.add("/"), offline=True).cause, site.paths) == ("offline", [])
