import numpy as np
import pytest
from PIL import Image

from imgfilter import Options
from imgfilter.batch import Batch
from tests.batch.inputs import article, photo, prose, screenshot


def figure(name, caption):
    return (
        f'<figure><img src="{name}" width=320 height=240 alt="Photo {name}"><figcaption>{caption}</figcaption></figure>'
    )


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    """Three articles and a screenshot. The second article has a smaller copy of the first one's first picture."""
    root = tmp_path_factory.mktemp("results")
    for name, image in {
        "0.jpg": photo(0, (640, 480)),
        "1.jpg": photo(1, (640, 480)),
        "small.png": photo(0, (160, 120)),
    }.items():
        image.save(root / name, quality=95)
    Image.fromarray(np.array(photo(2, (100, 300)))).save(root / "tall.png")
    dated = '<html lang=en><meta name=date content="{}"><link rel=license href="https://creativecommons.org/licenses/by/4.0/">'
    pages = {
        "a": dated.format("2024-05-31")
        + article("Tides", prose(1), figure("0.jpg", "An astronaut"), prose(2), figure("1.jpg", "A camera"), prose(3)),
        "b": dated.format("2023-01-02")
        + article("Casino", prose(4), "<img src=small.png>", prose(5), "It uses std::vector."),
        "c": article(
            "潮汐",
            "港口的潮汐每天涨落两次，渔船跟着潮水出海。" * 8,
            "<img src=tall.png alt=一只猫>",
            "傍晚时分，渔船回到港口，码头上热闹起来。" * 8,
        ),
    }
    for name, html in pages.items():
        (root / f"{name}.html").write_text(html, "utf-8")
    inputs = [*sorted(root.glob("*.html")), screenshot(root / "shot.png", 3)]
    assert Batch(inputs, root / "out", Options(offline=True, originals=True), jobs=1).run()["pictures"] == 5
    return root / "out"
