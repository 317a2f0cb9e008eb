import pytest

from imgfilter import Extractor
from tests.capture.pages import loopback_names


@pytest.fixture(scope="package")
def extractor():
    with Extractor(resolver=loopback_names, originals=True, keep_page=True) as shared:
        yield shared


@pytest.fixture
def extract():
    """Extract one source with settings of its own."""

    def run(source, **settings):
        with Extractor(resolver=loopback_names, **settings) as own:
            return own.extract(source)

    return run
