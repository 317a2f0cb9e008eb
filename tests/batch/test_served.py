"""What servers really send: opt-outs, robots.txt, error pages with HTTP 200, sitemaps, and connections that fail."""

import gzip
import json
import lzma

import pytest

from bench.measuring import CORPUS
from imgfilter import Extractor, InputError, clean
from imgfilter.capture import Capture
from imgfilter.net.opt_outs import opt_outs
from imgfilter.pipeline.interstitials import check_is_content
from imgfilter.sources import UrlSource
from tests.batch.archives import story
from tests.batch.inputs import article, checked, prose
from tests.capture.pages import page, png, shown
from tests.command import imgfilter


@pytest.fixture(scope="module", params=[False, True], ids=["browser", "no browser"])
def extractor(request):
    with Extractor(no_browser=request.param, timeout=12) as shared:
        yield shared


def listed(url):
    return UrlSource(url, url, is_listed=True)


def raw(site, path, data):
    answer = site._answer
    site._answer = lambda handler: handler.wfile.write(data) if handler.path == path else answer(handler)
    return site.url + path


@pytest.mark.parametrize(
    ("header", "signals"),
    [
        ("otherbot: nofollow, imgfilter: noai", ["noai"]),
        ("otherbot: noindex, noai", ["noai"]),
        ("max-snippet: 20, NoImageAI", ["noimageai"]),
        ("unavailable_after: 25 Jun 2030 15:00:00 PST, noimageindex", ["noimageindex"]),
        ("otherbot: noai", []),
        ("otherbot: nofollow, noimageindex", []),
    ],
)
def test_agents_in_a_robots_header(header, signals):
    assert opt_outs({"x-robots-tag": header}) == signals


@pytest.mark.parametrize(
    ("headers", "meta", "signals"),
    [
        (
            "X-Robots-Tag: otherbot: noindex\r\nX-Robots-Tag: noimageindex\r\nX-Robots-Tag: nofollow\r\n",
            "",
            ["noimageindex"],
        ),
        ("TDM-Reservation: 1\r\n", "", ["tdm-reservation"]),
        ("", "<meta name=tdm-reservation content=1>", ["tdm-reservation"]),
        ("TDM-Reservation: 1\r\n", "<meta name=tdm-reservation content=0>", []),
    ],
)
def test_opt_outs(extractor, site, headers, meta, signals):
    site.add("/1.png", png(1))
    record = extractor.extract(
        raw(
            site,
            "/",
            f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n{headers}\r\n{meta}{story(1, '<img src=1.png>')}".encode(),
        )
    )
    assert (record.robots, shown(record)) == (signals, [] if signals else [1])


def test_robots_txt(extractor, site):
    rules = b"\xffUser-agent: *\n# caf\xe9\nDisallow: /private\nDisallow: /\xe4\xb8\xad\n"
    site.add("/robots.txt", gzip.compress(rules), content_type="application/octet-stream", content_encoding="gzip")
    site.add("/hop", status=302, location="/private/a")
    paths = "/private", "/x/../private", "/x/%2e%2e/private", "/hop", "/中"
    assert [extractor.extract(listed(site.url + path)).cause for path in paths] == ["robots.txt"] * 5
    assert extractor.extract(listed(site.add("/open", story(1)))).status == "ok"
    assert site.paths == ["/robots.txt", "/hop", "/open"] or site.paths[-1] == "/favicon.ico"


@pytest.mark.parametrize(
    ("html", "cause"),
    [
        ("<title>Just a moment...</title><h1>site.test</h1><p>Wait a few seconds.", "bot challenge"),
        ("<title>site.test</title><p>Please verify that you are a human to go on.", "bot challenge"),
        ("<title>安全验证</title><p>请拖动滑块完成验证", "bot challenge"),
        ("<title>Oops! Page not found | Harbour News</title><p>Try the search.", "page not found"),
        ("<title>Harbour News</title><h1>404</h1><p>Go home.", "page not found"),
        ("<title>Shop</title><p>Sorry, the page you are looking for does not exist.", "page not found"),
        ("<title>抱歉，您访问的页面不存在_新闻网</title><p>返回首页", "page not found"),
        (article("404 Not Found", prose(1)), None),
        (article("Just a moment", prose(1)), None),
        (article("Cat not found after storm", "Its owner asks for help."), None),
        (article("Route 404", "The bus runs hourly."), None),
        (article("Sign in", "<input type=password>"), None),
    ],
    ids=range(12),
)
def test_an_error_page_with_status_200(extractor, site, html, cause):
    assert extractor.extract(site.add("/a", html)).cause == cause


def test_a_redirect_to_a_sign_in_page(extractor, site):
    site.add("/account/login", "<title>Welcome</title><form><input name=me><input type=password></form>")
    site.add("/en/", story(1, "<form><input type=password></form>"))
    assert (
        extractor.extract(site.add("/album", status=302, location="/account/login?next=/album")).cause
        == "sign-in required"
    )
    assert extractor.extract(site.add("/", status=302, location="/en/")).status == "ok"


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the corpus")
def test_no_real_page_is_taken_for_an_error_page():
    flagged = []
    with lzma.open(CORPUS / "articles.jsonl.xz") as file:
        for row in map(json.loads, file):
            capture = Capture()
            capture.name, capture.url, capture.requested, capture.html = (
                row["id"],
                row["url"],
                "http://moved.test/",
                row["html"],
            )
            try:
                check_is_content(capture, clean(row["html"], row["url"]))
            except InputError as error:
                flagged.append(str(error))
    assert flagged == []


def test_an_instant_refresh_is_followed(extractor, site):
    site.add("/story", story(1))
    record = extractor.extract(site.add("/", page("<p>Moved.", "<meta http-equiv=refresh content='0; url=/story'>")))
    assert (record.url, record.article.title) == (f"{site.url}/story", "Story 1")


def test_a_stalled_style_sheet_costs_only_itself(extractor, site):
    site.add("/font.css", None)
    site.add("/1.png", png(1))
    head = "<link rel=stylesheet href=/font.css><script>1</script>"
    assert shown(extractor.extract(site.add("/", head + story(1, "<img src=1.png>")))) == [1]


def test_a_dropped_connection_fails_at_once(extractor, site):
    url = raw(
        site, "/", b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 99999\r\n\r\n" + story(1).encode()
    )
    assert extractor.extract(url).cause == "network"


def test_sitemaps(site, other_site, tmp_path):
    def urlset(*urls):
        entries = "".join(
            f"<url><loc>{url}</loc><image:image><image:loc>{url}.png</image:loc></image:image></url>" for url in urls
        )
        return f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'

    pages = [site.add(f"/{seed}", story(seed)) + "?a=1&b=2" for seed in range(4)]
    maps = (
        site.add("/a.xml.gz", gzip.compress(urlset(pages[0]).encode())),
        site.add("/more", urlset(pages[1], other_site.url, "file:///etc/hosts")),
    )
    index = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in (*maps, f"{site.url}/sitemap.xml"))
    site.add("/sitemap.xml", f"<sitemapindex>{index}</sitemapindex>")
    (tmp_path / "own.xml").write_text(urlset(pages[2]))
    inputs = (
        f"{site.url}/sitemap.xml",
        tmp_path / "own.xml",
        site.add("/feed", urlset(pages[3]), content_type="text/xml"),
    )
    imgfilter("extract", *inputs, "--text-only", "-o", tmp_path / "out")
    causes = {source: line["cause"] for source, line in checked(tmp_path / "out").items()}
    assert causes == dict.fromkeys(pages) | {other_site.url: "private address", "file:///etc/hosts": "bad URL"}
