"""An image-text model of the SigLIP or CLIP kind, through `transformers`."""

import hashlib
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image

from imgfilter.errors import SetupError
from imgfilter.model import Pixels

_PROMPT = "this is a photo of {}."
_NEUTRAL = "something", "an object", "a scene", "text", "a pattern", "a product", "a place", "a graphic"
_MARGIN, _SOFTNESS = 0.01, 0.01


class VisionModel:
    """`key` names its embeddings' file. Raises SetupError if the model cannot be had."""

    batch_size = 16

    def __init__(self, name: str, *, offline: bool) -> None:
        transformers.logging.set_verbosity_error()
        try:
            self._model = transformers.AutoModel.from_pretrained(name, local_files_only=offline).eval()
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, local_files_only=offline)
        except (OSError, ValueError) as error:
            raise SetupError(f"the vision model {name} cannot be loaded: {error}") from error
        self._side, self._lock = self._model.config.vision_config.image_size, threading.Lock()
        self._direction = lru_cache(256)(self._direction_of)
        self.dimensions = len(self._direction("food"))
        self.key = hashlib.sha256(name.encode()).hexdigest()[:12]

    def shrunk(self, pixels: Pixels) -> Pixels:
        return np.asarray(Image.fromarray(pixels).resize((self._side, self._side), Image.Resampling.BILINEAR))

    def embed_pictures(self, images: Sequence[Pixels]) -> NDArray[np.float16]:
        batch = torch.from_numpy(np.stack([self.shrunk(each) for each in images])).permute(0, 3, 1, 2) / 127.5 - 1
        with self._lock, torch.inference_mode():
            return np.asarray(_unit(self._model.get_image_features(pixel_values=batch)), np.float16)

    def likeness(self, phrase: str, embeddings: NDArray[np.float16]) -> NDArray[np.float32]:
        margin = (torch.from_numpy(embeddings).float() @ self._direction(phrase)).numpy()
        return np.asarray(1 / (1 + np.exp((_MARGIN - margin) / _SOFTNESS)), np.float32)

    def _direction_of(self, phrase: str) -> Any:
        prompts = [_PROMPT.format(each).lower() for each in (phrase, *_NEUTRAL)]
        tokens = self._tokenizer(prompts, padding="max_length", max_length=64, truncation=True, return_tensors="pt")
        with self._lock, torch.inference_mode():
            embedded = _unit(self._model.get_text_features(**tokens))
        return embedded[0] - embedded[1:].mean(0)


def _unit(features: Any) -> Any:
    return torch.nn.functional.normalize(getattr(features, "pooler_output", features).float(), dim=-1)
