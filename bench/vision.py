"""`shows:` on the corpus's labelled pictures: its F1 and its speed, beside plain float32 `transformers`.

ATEN_CPU_CAPABILITY=avx2 ONEDNN_MAX_CPU_ISA=AVX2 MKL_ENABLE_INSTRUCTIONS=AVX2 makes both run as with AVX2 alone.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from bench.context import read_labels
from bench.measuring import corpus_parser, print_table, seconds
from imgfilter import Extractor
from imgfilter.model import Pixels
from imgfilter.vision import DEFAULT_LIKENESS, DEFAULT_MODEL, load_model
from imgfilter.vision.embeddings import likeness_to

SUBJECTS = {
    "person": "人",
    "building": "建筑",
    "landscape": "风景",
    "food": "食物",
    "animal": "动物",
    "vehicle": "车辆",
}


def labelled_pictures(corpus: Path) -> tuple[list[dict], list[Pixels]]:
    labels, crops = [], []
    with Extractor(offline=True, keep_page=True) as extractor:
        for path, own in sorted(read_labels(corpus).items()):
            page = extractor.extract(path).screenshot
            labels += own
            crops += [page[y0:y1, x0:x1].copy() for x0, y0, x1, y1 in (label["box"] for label in own)]
    return labels, crops


def f1_scores(labels: Sequence[dict], embeddings: np.ndarray, phrases: Sequence[str]) -> list[float]:
    """Pooled, and then for each subject. A picture of which a subject is debatable does not count for it."""
    found = np.stack([load_model().likeness(phrase, embeddings) >= DEFAULT_LIKENESS for phrase in phrases], axis=1)
    right, debatable = (
        np.array([[each in label[kind] for each in SUBJECTS] for label in labels]) for kind in ("shows", "maybe")
    )
    found, right = found & ~debatable, right & ~debatable
    hits, sizes = (found & right).sum(axis=0), found.sum(axis=0) + right.sum(axis=0)
    return [2 * hits.sum() / sizes.sum(), *(2 * hits / np.maximum(sizes, 1))]


def plain_embedder() -> Callable[[Sequence[Pixels]], np.ndarray]:
    import torch
    import transformers

    model = transformers.AutoModel.from_pretrained(DEFAULT_MODEL, dtype=torch.float32).eval()
    processor = transformers.SiglipImageProcessor.from_pretrained(DEFAULT_MODEL)

    def embed(images: Sequence[Pixels]) -> np.ndarray:
        with torch.inference_mode():
            batch = processor(images=list(images), return_tensors="pt", input_data_format="channels_last")
            features = model.get_image_features(**batch)
        return torch.nn.functional.normalize(getattr(features, "pooler_output", features), dim=-1).half().numpy()

    return embed


def main() -> None:
    labels, crops = labelled_pictures(corpus_parser(__doc__).parse_args().corpus)
    embedders = {"transformers, float32": plain_embedder(), "imgfilter": load_model().embed_pictures}
    times, embeddings = dict.fromkeys(embedders, 0.0), {name: [] for name in embedders}
    for start in range(0, len(crops), 16):  # in turn, so that a busy machine slows both alike
        for name, embed in embedders.items():
            began = time.perf_counter()
            embeddings[name].append(embed(crops[start : start + 16]))
            times[name] += time.perf_counter() - began
    rows = (
        [name, language, f"{len(crops) / times[name]:.1f}", *(f"{each:.3f}" for each in scores)]
        for name in embedders
        for language, phrases in (("English", list(SUBJECTS)), ("Chinese", list(SUBJECTS.values())))
        if (scores := f1_scores(labels, np.concatenate(embeddings[name]), phrases))
    )
    print_table([f"{len(crops)} pictures", "phrases", "pictures/s", "F1", *SUBJECTS], rows)
    print(f"\nA new phrase on 100,000 pictures: {later_phrase(np.concatenate(embeddings['imgfilter'])):.2f} s.")


def later_phrase(embeddings: np.ndarray) -> float:
    digests, phrases = np.arange(1, 100_001), iter(["a kite", "一只猫", "a red bicycle"])
    rows = np.empty(len(digests), [("digest", "<i8"), ("embedding", "<f2", embeddings.shape[1])])
    rows["digest"], rows["embedding"] = digests, embeddings[digests % len(embeddings)]
    with tempfile.TemporaryDirectory() as folder:
        rows.tofile(Path(folder, f".imgfilter-embeddings-{load_model().key}"))
        return max(
            seconds(lambda: likeness_to(next(phrases), digests, None, None, Path(folder), print), 1) for _ in range(3)
        )


if __name__ == "__main__":
    main()
