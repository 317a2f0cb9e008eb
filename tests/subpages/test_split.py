import json
import random
import re
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import imgfilter
from bench.measuring import CORPUS
from imgfilter.render.locate import find_browser
from imgfilter.subpages import joining, site_files
from tests import command

LEAST = 345_600
NO_NETWORK = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking"]
WORDS = "the river rose overnight and the town woke to find its market square under a foot of brown water"


def sentence(mark, length=60):
    return f"{mark} {' '.join(random.Random(mark).choices(WORDS.split(), k=length))}."


def squeezed(text):
    return "".join(text.split())


def marks(text):
    return re.findall(r"[A-Z]\d+x", text)


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """A long article behind a menu, with everything that is awkward on a phone. Each part has a mark such as P3x."""
    folder = tmp_path_factory.mktemp("story")
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (200, 900, 3), np.uint8)).save(folder / "wide.png")
    (folder / "style.css").write_text(".gone{display:none} .hero{height:120px;width:300px;background:url(wide.png)}")
    sections = "".join(
        f"<h2>H{at}x heading</h2>" + "".join(f"<p>{sentence(f'P{at * 5 + n}x')}</p>" for n in range(5))
        for at in range(12)
    )
    rows = "".join(f"<tr><td>R{at}x<td>{f'<td>cell{at}' * 14}" for at in range(70))
    lines = "\n".join(f"  C{at}x = {'value + ' * 18}1" for at in range(120))
    broken = "<br><br>".join(sentence(f"B{at}x") for at in range(30))
    (folder / "page.html").write_text(f"""<!DOCTYPE html><title>The flood</title><link rel=stylesheet href=style.css>
        <nav>{"".join(f'<a href="https://a.example/{at}">M{at}x</a> ' for at in range(6))}</nav>
        <article><h1>T0x The flood</h1>{sections}<p class=gone>G0x</p>
        <img src=wide.png alt="a wide photo" onload="1"><div class=hero></div>
        <svg width=90 height=90 onclick="1"><circle cx=45 cy=45 r=40 fill=red /></svg>
        <table>{rows}</table><pre>{lines}</pre><div>{broken}</div>
        <p>{" ".join(sentence(f"S{at}x") for at in range(60))}</p>
        <p>L0x {"long" * 60} <a href="javascript:alert(1)">J0x</a> &lt;script&gt;E0x&lt;img src="x"&gt;</p>
        <iframe srcdoc="<p>F0x</p>"></iframe><div id=host></div><select><option>O0x<option>G1x</select></article>
        <script>host.attachShadow({{mode: "open"}}).innerHTML = "<p>D0x</p>"</script><footer>Z0x</footer>""")
    return folder / "page.html"


@pytest.fixture(scope="module")
def subpages(story):
    return imgfilter.split(story, offline=True)


@pytest.fixture(scope="module")
def classic(story):
    return imgfilter.split(story, offline=True, method="classic")


def test_all_text_is_there_once_in_order_with_the_article_first(story, subpages):
    found = marks(" ".join(page.text for page in subpages))
    written = [mark for mark in marks(story.read_text()) if mark[0] != "G"]
    assert sorted(found) == sorted(written)
    assert found[0] == "T0x"
    assert [mark for mark in found if mark[0] in "HPRCBS"] == [mark for mark in written if mark[0] in "HPRCBS"]


def test_classic_loses_nothing(subpages, classic):
    assert sorted(marks(" ".join(page.text for page in classic))) == sorted(marks(" ".join(p.text for p in subpages)))
    assert marks(classic[0].text)[0] == "T0x"


@pytest.mark.parametrize("method", ["subpages", "classic"])
def test_areas_and_cuts(request, method):
    pages = request.getfixturevalue(method)
    assert np.mean([LEAST <= page.area < 2 * LEAST for page in pages[:-1]]) >= 0.9
    for page in pages:
        assert page.area == sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in (block.box for block in page.blocks))
        own = marks(page.text)
        assert all(f"P{int(mark[1:-1]) * 5}x" in own for mark in own if mark[0] == "H")
        assert all(page.text.count(f"cell{mark[1:-1]}") >= 14 for mark in own if mark[0] == "R")
        assert all(sentence(mark) in page.text for mark in own if mark[0] in "PBS")


def test_no_script_or_handler_is_passed_on(subpages):
    tags = " ".join(re.findall("<[^>]*>", "".join(page.html for page in subpages)))
    assert not re.search(r"<script|<svg|<iframe|\son\w+=|javascript:|file:", tags)


def test_on_a_phone(subpages, site):
    policy = "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'"
    for name, data in site_files(subpages).items():
        site.add(f"/{name}", data, content_security_policy=policy)
    loaded = "[...document.images].map(image => image.naturalWidth)"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(), args=NO_NETWORK)
        phone, widths = browser.new_page(viewport={"width": 360, "height": 640}), []
        phone.goto(f"{site.url}/index.html")
        phone.click("ol a")
        for page in subpages:
            phone.wait_for_url(f"**/{page.file}")
            assert phone.evaluate("document.documentElement.scrollWidth") <= 360
            assert squeezed(phone.inner_text("main")) == squeezed(page.text)
            assert set(phone.evaluate("[...document.querySelectorAll('tr')].map(row => row.cells.length)")) <= {16}
            widths += phone.evaluate(loaded)
            if page is not subpages[-1]:
                phone.click("[rel=next]")
        assert widths == [900, 300, 90]
        phone.goto("about:blank")
        phone.set_content(next(page.html for page in subpages if "a wide photo" in page.html))
        assert phone.evaluate(loaded)[0] == 900


def kruskal(areas, differences, least):
    groups = [{block} for block in range(len(areas))]
    for a, b in sorted(combinations(range(len(areas)), 2), key=lambda edge: differences[edge]):
        if all(sum(areas[block] for block in groups[end]) < least for end in (a, b)):
            joined = groups[a] | groups[b]
            for block in joined:
                groups[block] = joined
    return {frozenset(group) for group in groups}


@pytest.mark.parametrize("seed", range(20))
def test_joining_is_kruskals(seed, monkeypatch):
    monkeypatch.setattr(joining, "_KEPT_ROWS", 2)
    chance = np.random.default_rng(seed)
    points, areas = chance.random((seed * 3 + 1, 3), np.float32), chance.integers(0, 110, seed * 3 + 1).tolist()
    differences, least = np.abs(points[:, None] - points).sum(axis=2), int(chance.choice([100, 400]))
    found = joining.join_alike(areas, differences.__getitem__, least)
    assert set(map(frozenset, found)) == kruskal(areas, differences, least)


def test_a_card_keeps_its_price():
    card = "<div class=card style='height:400px'><p>{}</p><h5>H{}x</h5></div>"
    cards = "".join(card.format(sentence(f"P{at}x"), at) for at in range(12))
    for page in imgfilter.split(cards, offline=True):
        assert marks(page.text)[-1][0] == "H"


@pytest.mark.parametrize(("html", "texts"), [("<p></p>", []), ("<p>One line</p>", ["One line"])])
def test_tiny_pages(html, texts):
    pages = imgfilter.split(html.encode(), offline=True)
    assert [page.text for page in pages] == texts
    assert next(iter(site_files(pages))) == "index.html"


def test_wrong_calls():
    for settings in ({"screen": (0, 640)}, {"screen": "wide"}, {"method": "best"}, {"colour": 1}):
        with pytest.raises(imgfilter.ArgumentError):
            imgfilter.split("<p>text</p>", **settings)
    with pytest.raises(imgfilter.InputError, match="not a page"):
        imgfilter.split(command.SAMPLES / "screenshots" / "coffee.png")


def test_the_command_replaces_only_its_own_files(story, tmp_path):
    def split(page):
        return command.imgfilter("split", page, "-o", tmp_path, "--screen", "360x640", "--offline")

    (tmp_path / "notes.txt").write_text("mine")
    assert split(story).returncode == 0
    described = json.loads((tmp_path / "split.json").read_bytes())
    overview = np.asarray(Image.open(tmp_path / "overview.png"))
    colours = {block["subpage"]: tuple(overview[block["box"][3] - 1, block["box"][0]]) for block in described["blocks"]}
    assert described["version"] == 1
    assert len(set(colours.values())) == len(described["subpages"]) > 5

    assert split(command.SAMPLES / "pages" / "coffee.html").returncode == 0
    assert not (tmp_path / "page-6.html").exists()
    (tmp_path / "index.html").write_text("edited")
    refused = split(story)
    assert refused.returncode == 2
    assert "index.html" in refused.stderr
    assert [(tmp_path / name).read_text() for name in ("notes.txt", "index.html")] == ["mine", "edited"]


@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the corpus")
def test_accuracy():
    pytest.importorskip("lightgbm")
    from bench.split import accuracy
    from training.segments import marked_pages

    row = next(accuracy(list(marked_pages(CORPUS))))
    assert float(row[1]) >= 0.77
    assert float(row[4]) >= 0.995
    assert float(row[-1].rstrip("%")) >= 90
