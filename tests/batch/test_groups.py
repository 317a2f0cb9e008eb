"""Which copy an output folder shows, whatever the order in which they came."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from imgfilter import Options, Picture, Record, Results, clean
from imgfilter.duplicates.pictures import sharpness
from imgfilter.pipeline.work import ready_to_store
from imgfilter.record import PixelsFile
from imgfilter.sources import DataSource
from imgfilter.store import Run
from tests.batch.inputs import article, checked, photo, prose
from tests.capture.pages import page
from tests.command import SAMPLES, imgfilter


def picture(image, **fields):
    pixels = np.array(image)
    return Picture(box=(0, 0, *image.size), score=1, crop=PixelsFile(pixels), sharpness=sharpness(pixels), **fields)


def store(folder, records, **settings):
    with Run(folder, Options(**settings)) as run:
        for record in records:
            task = run.plan(Named(record.source, repr([each.box for each in record.pictures])))
            run.store(task, ready_to_store(record))
    checked(folder, others=["search.sqlite"] * (folder / "search.sqlite").exists())
    return Results(folder)


class Named(DataSource):
    key = property(lambda self: self.name)


def card(words):
    image = Image.new("RGB", (320, 200), "#c22")
    ImageDraw.Draw(image).text((30, 70), words, "white", ImageFont.load_default(40))
    return image


SHARP = photo(0, (480, 360))
COPIES = {
    "a thumbnail": picture(SHARP.resize((120, 90), Image.LANCZOS), role="content"),
    "b blurred": picture(SHARP.filter(ImageFilter.GaussianBlur(1))),
    "c plain": picture(SHARP),
    "d captioned": picture(SHARP, caption="An astronaut"),
}


@pytest.mark.parametrize("skip_duplicates", [False, True])
def test_the_best_copy_is_shown_in_any_order(tmp_path, skip_duplicates):
    for number, order in enumerate(list(itertools.permutations(COPIES))[::3]):
        records = [Record(source=name, pictures=[COPIES[name]]) for name in order]
        store(tmp_path / str(number), records[:2], skip_duplicates=skip_duplicates)
        results = store(tmp_path / str(number), records[2:], skip_duplicates=skip_duplicates)
        (best,) = results.pictures()
        assert (best.page.source, best.duplicate_of, np.array_equal(best.pixels, SHARP)) == ("d captioned", None, True)
        assert [np.array_equal(each.pixels, SHARP) for each in results.pictures(where="NOT has:caption")] == [True]
        assert [each.page.source for each in results.pictures(where="role:content")] == ["a thumbnail"]
        assert all(each.pixels is not None for each in results.pictures(duplicates=True))


def test_a_thumbnail_that_fits_two_pictures_does_not_join_them(tmp_path):
    images = [card("SALE 20% OFF"), card("SALE 30% OFF"), card("SALE 20% OFF").resize((64, 40), Image.LANCZOS)]
    for number, order in enumerate(itertools.permutations(range(3))):
        results = store(
            tmp_path / str(number), [Record(source=str(at), pictures=[picture(images[at])]) for at in order]
        )
        assert {"0", "1"} <= {each.page.source for each in results.pictures()}


def test_many_copies_and_replacements_end_as_a_fresh_folder_would(tmp_path):
    dice = random.Random(0)

    def made(source):
        sizes = [(240, 180), (160, 120), (320, 240)]
        return Record(
            source=source,
            pictures=[picture(photo(dice.randrange(4), dice.choice(sizes))) for _ in range(dice.randint(1, 3))],
        )

    latest = {}
    for round_ in range(4):
        new = [replace(made(source), category=str(round_)) for source in dice.sample("abcdefgh", 5)]
        results = store(tmp_path / "grown", new, min_size=40 + round_)
        latest |= {record.source: record for record in new}
    fresh = store(tmp_path / "fresh", dice.sample(list(latest.values()), len(latest)))
    shown = [sorted((each.page.source, each.crop.sha256) for each in one.pictures()) for one in (results, fresh)]
    assert shown[0] == shown[1]
    assert len(shown[0]) == 4


def test_a_cut_capture_is_never_the_original(tmp_path):
    text = clean(article("Tides", prose(1)))
    pages = [Record(source="a cut", article=text, truncated=True), Record(source="b whole", article=text)]
    for name, order in ("one", pages), ("other", pages[::-1]):
        assert [record.source for record in store(tmp_path / name, order).pages()] == ["b whole"]


def test_crops_of_one_file_are_one_group_and_a_sprite_s_cells_are_not(tmp_path):
    (tmp_path / "cat.jpg").write_bytes((SAMPLES / "pages" / "photos" / "cat.jpg").read_bytes())
    Image.fromarray(np.hstack([photo(1), photo(3)])).save(tmp_path / "sheet.png")
    crops = "".join(
        f"<img src=cat.jpg style='object-fit:cover;margin:9px;{box}'>"
        for box in ("width:400px;height:260px", "width:90px;height:200px")
    )
    cells = "".join(
        f"<div style='width:240px;height:180px;margin:9px;background:url(sheet.png) {x}px 0'></div>" for x in (0, -240)
    )
    (tmp_path / "a.html").write_text(page(crops + cells))
    imgfilter("extract", tmp_path / "a.html", "--offline", "-o", tmp_path / "out")
    assert [each.size for each in Results(tmp_path / "out").pictures()] == [(400, 260), (240, 180), (240, 180)]
