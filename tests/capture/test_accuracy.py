"""The join of layout and pixels, held to a floor on real pages."""

import pytest

from bench.capture import accuracy
from bench.measuring import CORPUS


@pytest.mark.skipif(not (CORPUS / "pages").is_dir(), reason="the corpus is not beside the checkout")
def test_boxes_on_real_pages():
    kept_out = sorted((CORPUS / "pages").glob("*.mhtml"))[1::2]
    assert accuracy(CORPUS, kept_out[::4])["layout and pixels"]["f1@0.9"] >= 0.95
