"""The licence that a page states."""

import pytest

from imgfilter import clean
from imgfilter.pipeline.signals import stated_license

COMMONS = "https://creativecommons.org/licenses/by/4.0/"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<a rel=license href=/a>Terms</a><link rel=license href=/b>", "https://site.test/b"),
        (f"<a hidden rel=license href=/a>Terms</a><a href={COMMONS}>CC</a>", COMMONS),
        ("<span rel=license href=/a>Terms</span>", None),
    ],
)
def test_a_link_tag_comes_first_and_then_the_links_that_are_shown(markup, expected):
    assert stated_license(clean(f"<p>Some words.</p>{markup}").tree, "https://site.test/") == expected
