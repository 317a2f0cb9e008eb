"""From a selection to a data set, which appears whole or not at all."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple, get_args

from imgfilter.causes import Cause
from imgfilter.errors import ArgumentError, InputError
from imgfilter.exports import files
from imgfilter.exports.card import card
from imgfilter.exports.samples import Document, Encoding, Format, ImageSettings, Sampler, Tally
from imgfilter.places import as_path, is_remote
from imgfilter.results import Counts, Pages, Pictures, Results, Selection

SHARD_SIZE = 5000
"""The pictures, or pages, in one file of Parquet or WebDataset."""

_SHARD_NAMES = {
    "parquet": "pictures-{:06}.parquet",
    "interleaved": "pages-{:06}.parquet",
    "webdataset": "pictures-{:06}.tar",
}
_BY_PAGE = "interleaved", "markdown", "coco"


@dataclass(frozen=True)
class Export:
    """`counts` tells how the pictures were chosen, and `tally` what was written."""

    path: Path
    counts: Counts
    tally: Tally


class Shard(NamedTuple):
    """One file of a data set, with all that is needed to write it on another machine."""

    form: Format
    path: Path
    items: Iterable[Any]
    """Its pictures, or its documents."""
    settings: ImageSettings
    first_id: int

    def write(self, on_sample: Callable[[], None] = lambda: None) -> Tally:
        with closing(Sampler(self.settings, self.first_id, on_sample)) as sampler:
            if self.form == "webdataset":
                files.write_webdataset(self.path, self.items, sampler)
            else:
                from imgfilter.exports import parquet

                (parquet.write_pictures if self.form == "parquet" else parquet.write_documents)(
                    self.path, self.items, sampler
                )
        return sampler.tally


def export(
    results: Results,
    form: Format,
    output: str | os.PathLike[str] | None = None,
    selection: Selection | None = None,
    *,
    resize: int | None = None,
    encode: Encoding | None = None,
    write_shards: Callable[[Iterable[Shard]], Iterable[Tally]] | None = None,
) -> Export:
    """Write the chosen pictures to `output`, which must not exist, or else to a new path under the folder's `exports`.

    `write_shards` writes them elsewhere, such as on a cluster.
    """
    selection = selection or Selection()
    settings = ImageSettings(image=selection.image, resize=resize, encode=encode)
    if form not in get_args(Format):
        raise ArgumentError(f"the format must be one of {', '.join(get_args(Format))}, not {form!r}")
    if form == "csv" and (resize or encode):
        raise ArgumentError("csv names the folder's own files, so it cannot go with resize or encode")
    if write_shards and form not in _SHARD_NAMES:
        raise ArgumentError(f"a cluster writes only {', '.join(_SHARD_NAMES)}")
    target = _target(results.folder, form, None if output is None else as_path(output))
    pictures = results.select(selection)
    if form == "webdataset" and not encode and not pictures.choice.has_one_suffix:
        settings = replace(settings, encode="png")  # loaders want the same key in every sample
    flags = selection.flags() + f" --resize {resize}" * bool(resize) + f" --encode {encode}" * bool(encode)
    try:
        with _drafting(target, is_file=form == "csv") as draft:
            tally = _Writer(results, selection, pictures, settings).write(form, draft, write_shards)
            if form != "csv":
                (draft / "README.md").write_bytes(card(form, flags, pictures.counts, tally).encode(errors="replace"))
    except OSError as error:
        raise InputError(str(target), Cause.UNWRITABLE, error.strerror or str(error)) from error
    return Export(target, pictures.counts, tally)


class _Writer:
    def __init__(self, results: Results, selection: Selection, pictures: Pictures, settings: ImageSettings) -> None:
        self._results, self._selection, self._pictures, self._settings = results, selection, pictures, settings
        self._done = count(1)

    def write(
        self, form: Format, draft: Path, write_shards: Callable[[Iterable[Shard]], Iterable[Tally]] | None
    ) -> Tally:
        total = None if form in _BY_PAGE else len(self._pictures)

        def on_sample() -> None:
            self._results.index.progress("Exporting", next(self._done), total)

        if form in _SHARD_NAMES:
            shards, tally = self._shards(form, draft), Tally()
            for written in write_shards(shards) if write_shards else (shard.write(on_sample) for shard in shards):
                tally.add(written)
            return tally
        with closing(Sampler(self._settings, 1, on_sample)) as sampler:
            if form == "markdown":
                from imgfilter.exports.markdown import write_markdown

                write_markdown(draft, self._documents(self._pages()), sampler)
            elif form == "coco":
                from imgfilter.exports.coco import write_coco

                write_coco(draft, self._annotated_pages(), sampler)
            else:
                (files.write_csv if form == "csv" else files.write_imagefolder)(draft, self._pictures, sampler)
        return sampler.tally

    def _shards(self, form: Format, draft: Path) -> Iterator[Shard]:
        """There is always one, so that an empty data set still has its columns."""
        pages, first_id = self._pages() if form == "interleaved" else None, 1
        for number, start in enumerate(range(0, len(self._pictures if pages is None else pages) or 1, SHARD_SIZE)):
            part, path = slice(start, start + SHARD_SIZE), draft / _SHARD_NAMES[form].format(number)
            if pages is None:
                yield Shard(form, path, self._pictures[part], self._settings, start + 1)
            else:
                yield Shard(form, path, self._documents(pages[part]), self._settings, first_id)
                first_id += sum(len(self._pictures.choice.passed_on(page)) for page in pages.numbers[part])

    def _pages(self, *, duplicates: bool = False) -> Pages:
        """In the order of the records."""
        found = self._results.pages(self._selection.page_query, duplicates=duplicates or self._selection.duplicates)
        return Pages(self._results.index, sorted(found.numbers))

    def _documents(self, pages: Pages) -> Iterator[Document]:
        for number, page in pages.numbered():
            yield Document(
                page, [replace(page.pictures[at], page=page) for at in self._pictures.choice.passed_on(number)]
            )

    def _annotated_pages(self) -> Iterator[tuple[Document, list[Any]]]:
        pages, choice = self._pages(duplicates=True), self._pictures.choice
        for number, document in zip(pages.numbers, self._documents(pages), strict=True):
            shown = set(choice.shown_on(number))
            yield (
                document,
                [each for at, each in zip(choice.passed_on(number), document.pictures, strict=True) if at in shown],
            )


def _target(folder: Path, form: Format, output: Path | None) -> Path:
    stem, suffix = ("pictures", ".csv") if form == "csv" else (form, "")
    if output is None:
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        return next(path for name in names if not _is_taken(path := folder / "exports" / (name + suffix)))
    if form == "csv" and output.is_dir():
        output /= stem + suffix
    if _is_taken(output) and not (suffix == "" and output.is_dir() and not any(output.iterdir())):
        raise ArgumentError(f"{output} exists already; remove it, or choose another path")
    return output


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


@contextmanager
def _drafting(target: Path, *, is_file: bool) -> Iterator[Path]:
    """Where to write. An object store cannot rename, so there the README, which comes last, says that all is there."""
    if is_remote(target):
        try:
            yield target
        except BaseException:
            with suppress(OSError):
                target.fs.rm(str(target), recursive=True)  # type: ignore[attr-defined]
            raise
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".imgfilter-", dir=target.parent) as drafts:
        draft = Path(drafts, "export").absolute()
        if not is_file:
            draft.mkdir()
        yield draft
        if target.is_dir():
            for part in draft.iterdir():
                part.rename(target / part.name)
        else:
            draft.rename(target)
