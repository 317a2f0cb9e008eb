"""A Markdown file for each page, with its pictures beside it, that reads with no network."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from imgfilter.exports.samples import Document, Sample, Sampler
from imgfilter.record import Record
from imgfilter.store.files import folder_name

# The cleaner escapes the page's own text, so outside code, only what it wrote as a picture looks like one.
_PICTURE = re.compile(
    r"\\.|(?P<ticks>`+)(?s:.*?)(?<!`)(?P=ticks)(?!`)|(?P<in_link>\[)?!\[(?P<alt>(?:\\.|[^\]\\])*+)\]\((?P<url>[^)\s]*+)\)"
)
_LINK_TARGET = re.compile(r"!\[(?:\\.|[^\]\\])*+\]|\]?\([a-z]+:[^)\s]*+\)")
_SPECIAL = re.compile(r"[\\`*\[\]<>|~_&$!#]")
_OPENING_LETTERS = 20


def write_markdown(folder: Path, documents: Iterable[Document], sampler: Sampler) -> None:
    for document in documents:
        page, samples = document.page, list(sampler.samples(document.placed()))
        if not (samples or (page.article and page.article.markdown)):
            continue
        name = folder_name(page.source)
        name += f"-{sampler.tally.counts['pages']}" * (folder / name).exists()
        (folder / name).mkdir()
        for sample in samples:
            (folder / name / sample.name).write_bytes(sample.image.body if sample.image else b"")
        text = f"{_front_matter(page)}\n{_with_pictures(page, samples)}\n"
        (folder / name / f"{name}.md").write_bytes(text.encode(errors="replace"))
        sampler.tally.counts["pages"] += 1


def _front_matter(page: Record) -> str:
    """A JSON string is a YAML string too, so no title can end the block or add a key."""
    facts = {name: getattr(page.article, name, None) for name in ("title", "author", "date", "language", "keywords")}
    facts |= {name: getattr(page, name) for name in ("source", "url", "category", "license", "captured_at")}
    lines = (f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in facts.items() if value)
    block = re.sub(r"[<\x7f-\x9f\u2028\u2029\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", "".join(lines))
    return f"---\n{block}---\n"


def _with_pictures(page: Record, samples: list[Sample]) -> str:
    files = {unquote(sample.picture.url): sample.name for sample in reversed(samples) if sample.picture.url}
    known, used = {unquote(picture.url) for picture in page.pictures if picture.url and picture.crop}, set()

    def swap(found: re.Match[str]) -> str:
        if found["url"] is None:
            return found[0]
        url, opening = unquote(found["url"]), found["in_link"] or ""
        if url in files:
            used.add(url)
            return f"{opening}![{found['alt']}]({files[url]})"
        # A picture that was not chosen goes. One that we have no file of becomes a link, which loads nothing.
        return (
            opening
            if url in known
            else opening + found["alt"]
            if opening
            else f"[{found['alt'] or 'picture'}]({found['url']})"
        )

    markdown = _PICTURE.sub(swap, page.article.markdown if page.article else "")
    rest = [sample for sample in samples if unquote(sample.picture.url or "") not in used]
    return _with_inserted(markdown, page.article.text if page.article else "", rest) if rest else markdown


def _with_inserted(markdown: str, text: str, samples: list[Sample]) -> str:
    """Add pictures that have no URL, such as a canvas, each before the paragraph that follows it in the text."""
    paragraphs, fences = markdown.split("\n\n"), 0
    openings = []
    for paragraph in paragraphs:
        openings.append(
            _letters(_LINK_TARGET.sub("", paragraph[:2000])) if fences % 2 == 0 and paragraph[:1] != " " else ""
        )
        fences += len(re.findall(r"^[ >]*```", paragraph, re.MULTILINE))
    before: dict[int, list[str]] = {}
    at = 0
    for sample in samples:
        position = sample.picture.position
        following = (
            ""
            if position is None
            else _letters(text[position : position + 500].lstrip("\n").partition("\n")[0])[:_OPENING_LETTERS]
        )
        place = next(
            (
                each
                for each in range(at, len(openings))
                if following and following in openings[each][: 2 * _OPENING_LETTERS]
            ),
            None,
        )
        at = at if place is None else place
        alt = _SPECIAL.sub(r"\\\g<0>", " ".join((sample.picture.alt or "").split()))
        before.setdefault(len(paragraphs) if place is None else place, []).append(f"![{alt}]({sample.name})")
    return "\n\n".join(
        filter(
            None, (part for at, paragraph in enumerate([*paragraphs, ""]) for part in (*before.get(at, ()), paragraph))
        )
    )


def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text)
