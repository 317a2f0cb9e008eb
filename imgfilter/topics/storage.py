"""The model file: a NumPy archive of plain arrays, one of which is a header in JSON. It holds no pickle."""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from imgfilter.errors import ArgumentError
from imgfilter.topics.model import Head, TopicModel
from imgfilter.topics.steps import STEPS, fields_of
from imgfilter.topics.vectors import Vocabulary

VERSION = 1
MAX_MODEL_BYTES = 2 << 30  # unpacked
_HEADER = "imgfilter-topics"
_HEAD_ARRAYS = ("scales", "weights", "biases")
_DAMAGE = (ValueError, KeyError, TypeError, EOFError, RuntimeError, MemoryError, zipfile.BadZipFile, zlib.error)


def check_target(path: Path) -> None:
    """Refuse a place where a model would take that of some other file."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if f"{_HEADER}.npy" in archive.namelist():
                return
    raise ArgumentError(f"{path} exists and is not a topic model; name another file")


def save_model(model: TopicModel, path: str | os.PathLike[str]) -> None:
    """Write the file under exactly this name. It replaces an earlier model, but nothing else."""
    target = Path(path)
    check_target(target)
    header = {
        "version": VERSION,
        "classes": model.classes,
        "drift_guard": model.drift_guard,
        "steps": [sorted(head.steps) for head in model.heads],
        "terms": {field: vocabulary.terms for field, vocabulary in model.vocabularies.items()},
    }
    arrays: dict[str, Any] = {_HEADER: np.frombuffer(json.dumps(header).encode(), np.uint8)}
    arrays |= {f"idf-{field}": vocabulary.idf for field, vocabulary in model.vocabularies.items()}
    arrays |= {f"{name}-{at}": getattr(head, name) for at, head in enumerate(model.heads) for name in _HEAD_ARRAYS}
    data = io.BytesIO()
    np.savez(data, **arrays)
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data.getbuffer())
        draft.replace(target)
    except OSError as error:
        raise ArgumentError(f"{target} cannot be written: {error.strerror}") from error


def load_model(path: str | os.PathLike[str]) -> TopicModel:
    """Read a model that `imgfilter train` or `Classifier.save` wrote. Raises ArgumentError."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
                raise ArgumentError(f"{path} is too large for a topic model; the limit is {MAX_MODEL_BYTES >> 30} GB")
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(arrays[_HEADER].tobytes())
            if header["version"] != VERSION:
                raise ArgumentError(
                    f"{path} is a topic model of version {header['version']}, and this imgfilter reads {VERSION}; "
                    "upgrade imgfilter, or train the model again"
                )
            return _model(header, arrays)
    except ArgumentError:
        raise
    except OSError as error:
        raise ArgumentError(f"the model {path} cannot be read: {error.strerror}") from error
    except _DAMAGE as error:
        raise ArgumentError(f"{path} is damaged or not a topic model; `imgfilter train` makes one") from error


def _model(header: dict[str, Any], arrays: Any) -> TopicModel:
    def numbers(name: str, *shape: int) -> Any:
        array = arrays[name]
        if array.shape != shape or not np.isfinite(array).all():
            raise ValueError(f"{name} does not fit the header")
        return array

    classes, terms = list(map(str, header["classes"])), dict(header["terms"])
    vocabularies = {field: Vocabulary(each, numbers(f"idf-{field}", len(each))) for field, each in terms.items()}
    heads = []
    for at, steps in enumerate(map(frozenset, header["steps"])):
        width = sum(len(terms[field]) for field in fields_of(steps))
        scales, weights = numbers(f"scales-{at}", width), numbers(f"weights-{at}", width, len(classes))
        heads.append(Head(steps, scales, weights, numbers(f"biases-{at}", len(classes))))
    if not (heads and classes and heads[-1].steps.issubset(STEPS)):
        raise ValueError("the header is incomplete")
    return TopicModel(classes, vocabularies, heads, bool(header["drift_guard"]))
