"""From the colour space that a file states to sRGB, in which all crops are."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imgfilter.images.png import chunks

Floats = NDArray[np.float64]
Chromaticities = tuple[float, ...]
"""The x and y of white, red, green and blue."""

_D65, _ILLUMINANT_C = (0.3127, 0.329), (0.31, 0.316)
_P3 = 0.68, 0.32, 0.265, 0.69, 0.15, 0.06
_NTSC = *_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07
_SRGB = *_D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06
# By their code points in ITU-T H.273. The others are sRGB's, unspecified, or no RGB at all.
_PRIMARIES: dict[int, Chromaticities] = {
    4: (*_ILLUMINANT_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: _NTSC,
    7: _NTSC,
    8: (*_ILLUMINANT_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
    22: (*_D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077),
}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_PQ, _HLG = 16, 18
_PAPER_WHITE, _HLG_PAPER_WHITE = 203, 0.75  # cd/m², and the HLG signal for it (ITU-R BT.2408); what is brighter clips
_LEVELS = np.linspace(0, 1, 1024)
_CODE_POINTS_BOX = re.compile(rb"\0\0\0\x13colrnclx\0(.)\0(.)", re.DOTALL)
_HEADER_BYTES = 1 << 16


def stated_profile(image: Image.Image, data: bytes = b"") -> bytes | None:
    """The ICC profile of an opened file's colours, or None for sRGB. `data` is the file, where it is at hand."""
    info, profile = image.info, image.info.get("icc_profile")
    # A PNG's cICP chunk outranks its profile, which outranks its sRGB chunk, and that its gamma and chromaticities.
    points = next((body for kind, body in chunks(data) if kind == b"cICP"), b"") if image.format == "PNG" else b""
    if len(points) == 4:
        return _coded_profile(points[0], points[1], is_full_range=bool(points[3]))
    if profile:
        return profile if isinstance(profile, bytes) else None
    if image.format in ("AVIF", "HEIF") and (box := _CODE_POINTS_BOX.search(data, 0, _HEADER_BYTES)):
        return _coded_profile(ord(box[1]), ord(box[2]), is_full_range=True)
    if image.format == "PNG" and "srgb" not in info:
        stated, gamma = info.get("chromaticity", _SRGB), 1 / (info.get("gamma") or 1 / 2.2)
        is_usual_gamma = abs(gamma - 2.2) < 0.1  # which encoders write for sRGB
        if len(stated) == len(_SRGB) and not (
            is_usual_gamma and (stated is _SRGB or np.allclose(stated, _SRGB, atol=0.005))
        ):
            return _rgb_profile(stated, _srgb_light(_LEVELS) if is_usual_gamma else _LEVELS**gamma)
    return None


def to_srgb(samples: NDArray[Any], profile: bytes | None) -> NDArray[Any]:
    """Convert grey or RGB integers, with or without alpha. As in a browser, an unusable profile counts for sRGB."""
    if not profile or samples.dtype.kind != "u":
        return samples
    layered = samples.reshape(*samples.shape[:2], -1)
    count = 3 if layered.shape[2] >= 3 else 1
    with suppress(imagecodecs.CmsError, ValueError):
        if _changes_colours(profile, count):
            colours = _transform(layered[..., :count], profile)
            whole = colours if layered.shape[2] == count else np.concatenate([colours, layered[..., count:]], axis=2)
            return whole.reshape(samples.shape)
    return samples


def cmyk_to_srgb(image: Image.Image, profile: bytes | None) -> NDArray[Any]:
    with suppress(imagecodecs.CmsError, ValueError):
        if profile:
            return _transform(np.asarray(image), profile)
    return np.asarray(image.convert("RGB"))


def _transform(colours: NDArray[Any], profile: bytes) -> NDArray[Any]:
    """Grey stays grey, and RGB and CMYK become RGB."""
    space = {1: "gray", 3: "rgb", 4: "cmyk"}[colours.shape[2]]
    if space == "gray" and profile[16:20] == b"RGB ":
        return _transform(colours.repeat(3, axis=2), profile)[..., 1:2]
    if space == "rgb" and profile[16:20] == b"GRAY":  # grey with a palette or a transparent level comes as RGB
        return _transform(colours[..., 1:2], profile).repeat(3, axis=2)
    source = np.ascontiguousarray(colours[..., 0] if space == "gray" else colours)
    spaces: dict[str, Any] = {"colorspace": space, "outcolorspace": "rgb", "planar": False}
    converted = imagecodecs.cms_transform(source, profile, imagecodecs.cms_profile("srgb"), **spaces)
    return converted[..., 1:2] if space == "gray" else converted


@lru_cache(maxsize=16)
def _changes_colours(profile: bytes, channels: int) -> bool:
    """Most embedded profiles are one of the many that describe sRGB."""
    probe = np.indices((16,) * channels, np.uint8).reshape(channels, 1, -1).T * np.uint8(17)
    return bool(np.abs(_transform(probe, profile).astype(int) - probe).max() > 1)


@lru_cache(maxsize=16)
def _coded_profile(primaries: int, transfer: int, *, is_full_range: bool) -> bytes | None:
    """The curves of standard video count for sRGB's, as they do in browsers."""
    if is_full_range and primaries not in _PRIMARIES and transfer not in (*_GAMMAS, _PQ, _HLG):
        return None
    signal = _LEVELS if is_full_range else ((255 * _LEVELS - 16) / 219).clip(0, 1)
    if transfer == _PQ:
        power = signal ** (32 / 2523)
        light = ((power - 107 / 128).clip(0) / (2413 / 128 - 2392 / 128 * power)) ** (8192 / 1305) * 1e4 / _PAPER_WHITE
    elif transfer == _HLG:
        light = _hlg_light(signal) / _hlg_light(np.array(_HLG_PAPER_WHITE))
    else:
        light = signal ** _GAMMAS[transfer] if transfer in _GAMMAS else _srgb_light(signal)
    return _rgb_profile(_PRIMARIES.get(primaries, _SRGB), light)


def _srgb_light(signal: Floats) -> Floats:
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _hlg_light(signal: Floats) -> Floats:
    return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12) ** 1.2


def _rgb_profile(chromaticities: Chromaticities, light: Floats) -> bytes | None:
    curve = np.rint(light.clip(0, 1) * 65535).astype(np.uint16)
    white, *primaries = ((x, y, 1.0) for x, y in zip(chromaticities[::2], chromaticities[1::2], strict=True))
    try:
        return imagecodecs.cms_profile("rgb", whitepoint=white, primaries=sum(primaries, ()), transferfunction=curve)
    except imagecodecs.CmsError:
        return None
