"""How much of what the browser finds in the corpus's saved pages `--no-browser` finds too."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bench.measuring import corpus_parser, print_table
from imgfilter import Extractor
from imgfilter.sources import as_source


def agreement(pages: Sequence[Path], *, misses: bool = False) -> Counter[str]:
    """Of the browser's content pictures from `<img>` and `<picture>`: how many there are, are found, and agree."""
    counts = Counter[str]()
    with Extractor(offline=True) as browser, Extractor(no_browser=True) as plain:
        for page in pages:
            found = {picture.url: picture for picture in plain.extract(page).pictures}
            rendered = browser.article(as_source(page, browser.options))
            images = {each.url for each in rendered.pictures if rendered.tree.tags[each.element] == "img"}
            for url, seen in {each.url: each for each in browser.extract(page).pictures}.items():
                if url and seen.role == "content" and url in images:
                    counts["pictures"] += 1
                    if same := found.get(url):
                        counts.update(found=1, role=same.role == seen.role, context=same.context == seen.context)
                    elif misses:
                        print(page.name, url[-100:], seen.size)
    return counts


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--misses", action="store_true")
    arguments = parser.parse_args()
    counts = agreement(sorted(arguments.corpus.glob("pages/*.mhtml")), misses=arguments.misses)
    shares = [counts["found"] / counts["pictures"], *(counts[name] / counts["found"] for name in ("role", "context"))]
    head = ["content pictures", "found without a browser", "of those, the same role", "the same context"]
    print_table(head, [[counts["pictures"], *(f"{share:.3f}" for share in shares)]])


if __name__ == "__main__":
    main()
