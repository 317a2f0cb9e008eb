"""The join of layout and pixels, held to a floor on real pages."""

import pytest

from bench.capture import accuracy
from bench.measuring import CORPUS
from bench.picture_scores import TIGHT


@pytest.mark.skipif(not (CORPUS / "pages").is_dir(), reason="the corpus is not beside the checkout")
def test_boxes_on_real_pages():
    kept_out = sorted((CORPUS / "pages").glob("*.mhtml"))[1::2]
    assert accuracy(kept_out[::4])["layout and pixels"].f1(TIGHT) >= 0.95
