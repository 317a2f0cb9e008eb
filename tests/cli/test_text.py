import json

from imgfilter import extract
from tests.command import SAMPLES, imgfilter

JOURNAL = SAMPLES / "pages" / "journal.html"


def test_the_body_without_the_menu():
    printed = imgfilter("text", JOURNAL).stdout
    assert "A rocket on its pad is already moving." in printed
    assert "Subscribe" not in printed


def test_json_from_standard_input():
    result = imgfilter("text", "-", "--format", "json", input=(SAMPLES / "pages" / "coffee.html").read_text("utf-8"))
    assert json.loads(result.stdout)["title"] == "一杯浓缩咖啡的三十秒"


def test_a_query_chooses_and_a_bad_one_is_a_wrong_call():
    assert "equator" in imgfilter("text", JOURNAL, "--query", "rocket AND equator").stdout
    assert imgfilter("text", JOURNAL, "--query", "subscribe").stdout == ""
    result = imgfilter("text", JOURNAL, "--query", "rocket AND (")
    assert result.returncode == 2
    assert "column" in result.stderr


def test_a_page_cannot_steer_the_terminal():
    printed = imgfilter("text", "-", input="<p>Nothing on this screen is cleared \x1b[2J by a page.</p>").stdout
    assert "cleared" in printed
    assert "\x1b" not in printed


def test_the_limits_come_before_any_parsing(tmp_path):
    (path := tmp_path / "deep.html").write_text("<div>" * 400_000)  # a parser would take minutes
    result = imgfilter("text", path)
    assert (result.returncode, "nested too deeply" in result.stderr) == (1, True)


def test_statements_count_in_hidden_parts():
    late = "<p>Words.<div hidden><meta name=Robots content=noai><meta name=author content='Wen Li'></div>"
    record = extract(f"{late}<a rel='me License' href=terms>Terms</a>", text_only=True, base_url="https://a.test/b/")
    assert (record.robots, record.article.author, record.license) == (["noai"], "Wen Li", "https://a.test/b/terms")
