"""Pictures and pages to test with."""

import base64

import numpy as np

from imgfilter.images import encode_png

WIDTH, HEIGHT = 200, 120


def photo(seed, width=WIDTH, height=HEIGHT):
    """Dark blocks, different for each seed, so that a crop can be told from any other."""
    blocks = np.random.default_rng(seed).integers(0, 200, (height // 4, width // 4, 3), np.uint8)
    return blocks.repeat(4, 0).repeat(4, 1)


def png(seed, *size):
    return encode_png(photo(seed, *size))


def uri(seed, *size):
    return "data:image/png;base64," + base64.b64encode(png(seed, *size)).decode()


def img(seed, attributes=""):
    return f'<img src="{uri(seed)}" {attributes}>'


def page(body, head=""):
    """Its icon keeps a full browser from asking for one."""
    start = "<!doctype html><title>A page</title><link rel=icon href=data:,>"
    return f"{start}<style>body{{margin:0}} img{{display:block}}</style>{head}<body>{body}"


def gap(height):
    return f'<div style="height:{height}px"></div>'


def shown(record):
    """For each picture, the seed of the photo that it equals pixel for pixel, or None."""
    assert record.status == "ok", record.error
    return [next((seed for seed in range(20) if np.array_equal(p.pixels, photo(seed))), None) for p in record.pictures]


async def loopback_names(host):
    """Stands in for DNS: hN.test is 127.0.0.N, and no other name exists."""
    number, _, domain = host.partition(".")
    if domain != "test" or not number[1:].isdigit():
        raise OSError(f"no such host: {host}")
    return [f"127.0.0.{number[1:]}"]
