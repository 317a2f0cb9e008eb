"""An image-text model of the SigLIP or CLIP kind, through `transformers`."""

import hashlib
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from llvmlite.binding import get_host_cpu_features
from numpy.typing import NDArray
from PIL import Image
from platformdirs import user_cache_path

from imgfilter.errors import SetupError
from imgfilter.model import Pixels
from imgfilter.places import write_at_once
from imgfilter.text.words import is_spaced
from imgfilter.vision.merging import embed_with_merging

# The model's own probabilities are no use as a cut: a burger is 0.3% likely to be captioned just "food". So a picture
# is judged by how much nearer it is to the phrase than to phrases that would fit any picture.
_ENGLISH = (
    ("this is a photo of {}.", "a picture of {}.", "{}"),
    ("something", "an object", "a scene", "text", "a pattern", "a product", "a place", "a graphic"),
)
# Any one of these sentences does very badly on some Chinese word, and their mean on few.
_CHINESE = (
    ("{}", "{}的照片", "一张{}的图片", "this is a photo of {}."),
    ("某物", "物体", "场景", "文字", "图案", "产品", "地方", "图形"),
)
# A lead in cosine of _EVEN is a likeness of 0.5. It lies amid the range that gives the best F1 on labelled pictures.
_EVEN, _SPREAD = 0.007, 0.015
_VERSION = 1
"""Part of the name of the stored embeddings. Raise it when a picture's embedding would come out differently."""


class VisionModel:
    """`key` names its embeddings' file. Raises SetupError if the model cannot be had."""

    def __init__(self, name: str, *, offline: bool) -> None:
        self._device, self._type = _best_device()
        self.batch_size = 16 if self._device == "cpu" else 128
        self._model, self._tokenizer, scaling = _load(name, self._type, offline)
        self._model.to(self._device).eval()
        config = self._model.config
        self._side, self._is_siglip = config.vision_config.image_size, config.model_type == "siglip"
        self._mean, self._spread = (
            255 * torch.tensor(scaling[each]).view(3, 1, 1) for each in ("image_mean", "image_std")
        )
        weights = sorted((path.name, path.stat().st_mtime_ns) for path in Path(name).expanduser().glob("*.safetensors"))
        version = name, getattr(config, "_commit_hash", None), weights, _VERSION
        self.key = hashlib.sha256(repr(version).encode()).hexdigest()[:12]
        self._lock, self._direction = threading.Lock(), lru_cache(256)(self._direction_of)
        self._neutral = self._neutral_embeddings()
        self.dimensions = self._neutral.shape[1]

    def shrunk(self, pixels: Pixels) -> Pixels:
        """The picture at the model's size. It is squeezed, not cropped, so that all of it counts."""
        if pixels.shape[:2] == (self._side, self._side):
            return pixels
        return np.asarray(Image.fromarray(pixels).resize((self._side, self._side), Image.Resampling.BILINEAR))

    def embed_pictures(self, images: Sequence[Pixels]) -> NDArray[np.float16]:
        """A unit vector for each."""
        found = [np.empty((0, self.dimensions), np.float16)]
        for start in range(0, len(images), self.batch_size):
            batch = torch.from_numpy(np.stack([self.shrunk(each) for each in images[start : start + self.batch_size]]))
            batch = ((batch.permute(0, 3, 1, 2) - self._mean) / self._spread).to(self._device, self._type)
            with self._lock, torch.inference_mode():
                if self._is_siglip:
                    features = embed_with_merging(self._model.vision_model, batch)
                else:
                    features = self._model.get_image_features(pixel_values=batch)
                found.append(_unit(features).astype(np.float16))
        return np.concatenate(found)

    def likeness(self, phrase: str, embeddings: NDArray[np.float16]) -> NDArray[np.float32]:
        """From 0 to 1 for each picture."""
        lead = torch.from_numpy(embeddings).float() @ torch.from_numpy(self._direction(phrase))
        return np.asarray(torch.sigmoid((lead - _EVEN) / _SPREAD), np.float32)

    def _direction_of(self, phrase: str) -> NDArray[np.float32]:
        is_chinese = not is_spaced(phrase)
        templates, _ = _CHINESE if is_chinese else _ENGLISH
        return np.asarray(self._mean_embedding(templates, [phrase]) - self._neutral[int(is_chinese)])

    def _neutral_embeddings(self) -> NDArray[np.float32]:
        """One for each language. They take seconds to work out, so they are kept in the user's cache."""
        prompts = hashlib.sha256(repr((_ENGLISH, _CHINESE)).encode()).hexdigest()[:8]
        path = user_cache_path("imgfilter") / f"neutral-{self.key}-{prompts}"
        with suppress(OSError, ValueError):
            return np.frombuffer(path.read_bytes(), np.float32).reshape(2, -1)
        neutral = np.stack([self._mean_embedding(*language) for language in (_ENGLISH, _CHINESE)])
        with suppress(OSError):
            write_at_once(path, neutral.tobytes())
        return neutral

    def _mean_embedding(self, templates: Sequence[str], phrases: Sequence[str]) -> NDArray[np.float32]:
        prompts = [template.format(phrase).lower() for template in templates for phrase in phrases]
        # SigLIP was trained on texts padded to their full length, and is wrong on any others.
        length = self._model.config.text_config.max_position_embeddings
        tokens = self._tokenizer(prompts, padding="max_length", max_length=length, truncation=True, return_tensors="pt")
        with self._lock, torch.inference_mode():
            return np.asarray(_unit(self._model.get_text_features(**tokens.to(self._device))).mean(axis=0))


def _best_device() -> tuple[str, Any]:
    """And the type of number to use. A processor without instructions for bfloat16 is far slower in it."""
    if torch.cuda.is_available():
        return "cuda", torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    if torch.backends.mps.is_available():
        return "mps", torch.float32
    has_bfloat16 = torch.backends.cpu.get_cpu_capability() == "AVX512" and get_host_cpu_features().get("avx512bf16")
    return "cpu", torch.bfloat16 if has_bfloat16 else torch.float32


def _load(name: str, number_type: Any, offline: bool) -> tuple[Any, Any, dict[str, Any]]:
    """The model, its tokenizer and its settings for images. The hub is asked only if they are not here yet."""
    transformers.logging.set_verbosity_error()
    place = str(Path(name).expanduser()) if name.startswith("~") else name
    for is_local in (True,) if offline else (True, False):
        (transformers.logging.disable_progress_bar if is_local else transformers.logging.enable_progress_bar)()
        try:
            model = transformers.AutoModel.from_pretrained(place, dtype=number_type, local_files_only=is_local)
            tokenizer = transformers.AutoTokenizer.from_pretrained(place, local_files_only=is_local)
            scaling, _ = transformers.ImageProcessingMixin.get_image_processor_dict(place, local_files_only=is_local)
        except (OSError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            continue
        if model.config.model_type not in ("siglip", "clip"):
            raise SetupError(
                f"{name} is a {model.config.model_type} model, and shows: takes SigLIP of a fixed size, or CLIP"
            )
        return model, tokenizer, scaling
    raise SetupError(f"the vision model {name} cannot be loaded ({reason}); --vision-model names another, or a folder")


def _unit(features: Any) -> NDArray[np.float32]:
    vectors = getattr(features, "pooler_output", features).float()  # newer releases wrap them
    return np.asarray(torch.nn.functional.normalize(vectors, dim=-1).cpu())
