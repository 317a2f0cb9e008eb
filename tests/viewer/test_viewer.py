import json
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from imgfilter.render import find_browser
from imgfilter.search import Index
from imgfilter.viewer.server import create_app
from tests.batch.inputs import screenshot
from tests.command import SAMPLES, imgfilter, records_in

HOSTILE = """<title>&lt;script&gt;window.ran=1&lt;/script&gt;</title><script>window.ran = 1</script>
<p>This paragraph about markup shows &lt;img src=x onerror="window.ran=1"&gt; as text, and as no more.</p>"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    inputs, out = tmp_path_factory.mktemp("inputs"), tmp_path_factory.mktemp("out")
    shutil.copytree(SAMPLES / "pages" / "photos", inputs / "photos")
    for name in ("pages/journal.html", "pages/style.css", "screenshots/coffee.png"):
        shutil.copy(SAMPLES / name, inputs)
    (inputs / "hostile.html").write_text(HOSTILE)
    (inputs / "cut.png").write_bytes((inputs / "coffee.png").read_bytes()[:5000])
    names = "journal.html", "coffee.png", "hostile.html", "cut.png"
    imgfilter("extract", *names, "--offline", "--keep-page", "-o", out, cwd=inputs)
    return out


@contextmanager
def viewing(folder, *flags):
    command = [sys.executable, "-m", "imgfilter", "view", folder, "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def url(folder):
    with viewing(folder) as address:
        yield address


@pytest.fixture
def page(url):
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_browser(), args=flags).new_page()
        page.goto(url)
        yield page


def test_the_gallery_is_filtered_by_keyboard(page):
    tiles = page.locator(".tiles img")
    expect(tiles).to_have_count(5)
    assert all(tiles.evaluate_all("images => images.map(image => image.naturalWidth)"))
    page.keyboard.press("/")
    page.keyboard.type("equator\n")
    expect(tiles).to_have_count(3)
    page.select_option("[name=role]", "content")
    page.select_option("[name=size]", "400")
    page.get_by_role("button", name="Show").press("Enter")
    expect(tiles).to_have_count(1)
    page.locator(".tiles a").press("Enter")
    expect(page.locator("mark")).to_have_text(["equator"])
    expect(page.locator(".boxes rect")).to_have_count(3)


def test_a_screenshot_shows_with_its_boxes(page, url):
    page.goto(f"{url}pages")
    page.get_by_role("link", name="coffee.png").click()
    expect(page.locator(".boxes rect")).to_have_count(2)
    assert httpx.get(f"{page.url.partition('?')[0]}/image").headers["content-type"] == "image/jpeg"


def test_errors_by_cause(page):
    page.get_by_role("link", name="Errors").click()
    page.get_by_role("link", name="damaged or truncated image").click()
    expect(page.locator(".hits a")).to_have_text(["cut.png"])


def test_a_page_s_text_stays_text(page, url):
    page.goto(f"{url}pages?q=markup")
    page.locator(".hits a").click()
    expect(page.locator("article")).to_contain_text("<img src=x onerror=")
    assert page.evaluate("window.ran") is None


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_gets_sub_pages_and_never_scrolls_sideways(page, url, scheme):
    page.set_viewport_size({"width": 360, "height": 640})
    page.emulate_media(color_scheme=scheme)
    for path in ("", "errors", "lab", "pages?q=a+AND", "pages?q=equator"):
        page.goto(url + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert (page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)") == (
        scheme == "light"
    )
    page.locator(".hits a").click()
    expect(page.locator("main")).to_contain_text("rockets launch", timeout=60_000)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_lab_shows_the_stages_and_follows_its_controls(page, url):
    page.goto(f"{url}lab")
    page.set_input_files("[name=image]", SAMPLES / "screenshots" / "journal.png")
    expect(page.locator("#stages figcaption").last).to_have_text("Default detector: 3 found", timeout=60_000)
    page.fill("[name=threshold]", "255")
    expect(page.locator("#stages figcaption").nth(2)).to_have_text("Classic method: 1 found")
    page.set_input_files("[name=image]", SAMPLES / "README.md")
    expect(page.locator("#stages")).to_contain_text("README.md: not an image")


def test_other_hosts_and_origins_are_refused(url):
    assert httpx.get(url).status_code == 200
    assert httpx.get(url, headers={"Host": "rebound.invalid"}).status_code == 403
    assert httpx.post(f"{url}lab", headers={"Origin": "http://other.invalid"}).status_code == 403


def test_a_token_is_asked_for(folder):
    with viewing(folder, "--token", "a-long-secret") as address, httpx.Client(follow_redirects=True) as client:
        bare = address.partition("?")[0]
        assert [client.get(bare + path).status_code for path in ("", "?token=wrong", "pages/1/image")] == [403] * 3
        assert client.get(address).url == bare
        assert client.get(f"{bare}pages").status_code == 200


def test_only_the_folder_s_results_are_served(folder, tmp_path):
    out = shutil.copytree(folder, tmp_path / "out")
    secret = shutil.copy(SAMPLES / "screenshots" / "gallery.png", tmp_path / "secret.png")
    record = next(each for each in records_in(out) if each["source"] == "journal.html")
    (out / record["pictures"][0]["file"]).unlink()
    (out / record["pictures"][0]["file"]).symlink_to(secret)
    record["pictures"][1]["file"] = "../secret.png"
    (out / "records.jsonl").write_text(json.dumps(record) + "\n")
    with Index(out) as index:
        client, number = create_app(index, {"localhost"}, None).test_client(), index.pages("equator").numbers[0]
        answers = [client.get(f"/pages/{number}/pictures/{place}?small").status_code for place in range(4)]
        assert answers == [404, 404, 200, 404]
        assert client.get("/records.jsonl").status_code == 404


def test_the_export_command_gives_exactly_what_is_shown(page, url, tmp_path):
    page.goto(f"{url}?q=equator+OR+markup&where=has:text+OR+width>1&role=content&size=400")
    expect(page.locator("#count")).to_have_text("1 picture")
    _, *arguments = shlex.split(page.locator("#command").inner_text())
    assert "Exported 1 picture " in imgfilter(*arguments, "-o", tmp_path).stderr
    page.get_by_role("link", name="Pages").click()
    expect(page.locator(".hits small").filter(has_text="journal")).to_contain_text("1 picture, 2 not chosen")


def test_a_mistake_is_marked_and_keeps_the_filters(page, url):
    page.goto(f"{url}?q=咖啡 浓缩 AND OR 茶&role=content")
    expect(page.locator(".problem mark")).to_have_text("OR")
    page.fill("[name=q]", "equator")
    page.keyboard.press("Enter")
    for tab in "Errors", "Pictures":
        page.get_by_role("link", name=tab, exact=True).click()
    expect(page.locator("[name=role]")).to_have_value("content")
    expect(page.locator("[name=q]")).to_have_value("equator")


def test_a_tile_opens_its_picture_beside_its_box(page, url):
    page.goto(f"{url}?where=falcon")
    page.locator(".tiles a").click()
    for pair in "article figure.paired", ".boxes .paired":
        expect(page.locator(pair)).to_be_in_viewport()
    page.locator("#box-1").click()
    expect(page.locator("#picture-1.paired")).to_be_in_viewport()


def test_duplicates_are_counted_and_can_be_shown(tmp_path):
    for name in "ab":
        screenshot(tmp_path / "in" / f"{name}.png", 0, ord(name))
    imgfilter("extract", tmp_path / "in", "--skip-duplicates", "-o", tmp_path / "out")
    shutil.rmtree(tmp_path / "in")
    with Index(tmp_path / "out") as index:
        browse = create_app(index, {"localhost"}, None).test_client().get
        assert "3 pictures; 1 duplicate folded" in browse("/").text
        (address,) = re.findall(r'<img src="([^"]+)"', browse("/?status=duplicate").text)
        assert (browse(address).mimetype, "<span>b.png</span>" in browse("/").text) == ("image/jpeg", True)
        assert "the screenshot has moved or changed" in browse("/pages/1").text


def test_sub_pages_are_real_pages(page, url):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(f"{url}pages?q=equator&role=content")
    page.locator(".hits a").click()
    expect(page.locator("#hit")).to_be_in_viewport(timeout=60_000)
    assert ("/phone/page-" in page.url, page.locator("iframe, script").count()) == (True, 0)
    page.locator("a[href^='index.html']").first.click()
    page.reload()
    page.get_by_role("link", name="← Results").click()
    assert page.url == f"{url}pages?q=equator&role=content"


def test_the_lab_after_back_enlarged_and_with_too_much(page, url):
    page.goto(f"{url}lab")
    page.fill("[name=size]", "21")
    page.get_by_role("link", name="Errors").click()
    page.go_back()
    expect(page.locator("[data-shows=size]")).to_have_text(page.input_value("[name=size]"))
    page.set_input_files("[name=image]", SAMPLES / "screenshots" / "journal.png")
    page.get_by_role("button", name="Enlarge: Filtered").click(timeout=60_000)
    assert page.locator("#enlarged img").bounding_box()["width"] > 1000
    page.keyboard.press("Escape")
    page.evaluate("lab.dataset.mostBytes = 2 ** 13")
    page.set_input_files("[name=image]", SAMPLES / "screenshots" / "coffee.png")
    expect(page.locator("#stages")).to_contain_text("coffee.png is too large")
