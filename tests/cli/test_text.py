import json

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
