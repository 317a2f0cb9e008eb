"""What a picture shows, by an image-text model. It needs the extra `vision`, which loads only when a model does."""

from __future__ import annotations

import threading
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from imgfilter.errors import SetupError

if TYPE_CHECKING:
    from imgfilter.vision.model import VisionModel

DEFAULT_MODEL = "google/siglip2-base-patch16-224"
DEFAULT_LIKENESS = 0.5

_lock = threading.Lock()


def check_installed() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise SetupError("shows: needs the vision extra: pip install 'imgfilter[vision]'")


def load_model(name: str | None = None, *, offline: bool = False) -> VisionModel:
    """A model on the Hugging Face hub or in a folder. A process loads it once. Raises SetupError."""
    check_installed()
    with _lock:
        return _loaded(name or DEFAULT_MODEL, offline)


@cache
def _loaded(name: str, offline: bool) -> VisionModel:
    from imgfilter.vision.model import VisionModel

    return VisionModel(name, offline=offline)
