"""The cleaner's accuracy and speed, and the query's cost: `python -m bench.text CORPUS [--folds DIR]`."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from bench import inputs
from bench.measuring import corpus_parser, cpu_seconds, print_table
from bench.text_scores import Score, mean_scores, structure_checks, text_score
from imgfilter.text import ParsedArticle, Query, clean
from imgfilter.text.body import read_page
from imgfilter.text.scorer import Scorer
from imgfilter.text.words import words
from training.text.examples import FOLDS, fold_of, read_pages

Page = dict[str, Any]


def cleaned(pages: Sequence[Page], scorers: Sequence[Scorer]) -> Iterator[tuple[Page, ParsedArticle]]:
    """Each page with its article, cleaned by the scorer of the page's fold."""
    for page in pages:
        tree, body = read_page(page["html"], page["id"], scorers[fold_of(page)])
        yield page, ParsedArticle(tree, body.blocks, body.page_type, page["url"])


def accuracy(pages: Sequence[Page], scorers: Sequence[Scorer]) -> tuple[dict[str, tuple[int, Score]], dict[str, list]]:
    """The mean scores of the text, and for each kind of structure whether each instance was kept."""
    scored, checks = [], defaultdict(list)
    for page, article in cleaned(pages, scorers):
        scored.append((page, text_score(article.text, page["text"])))
        for kind, is_kept in structure_checks(page, article.markdown):
            checks[kind].append(is_kept)
    return mean_scores(scored), checks


def job(function: Callable[[str], object], texts: Sequence[str]) -> Callable[[], object]:
    return lambda: deque(map(function, texts), 0)


def with_pictures(html: str) -> object:
    """What a record needs: every field, and each picture's address, role and text."""
    parsed = clean(html, "https://site.example/")
    return parsed.to_json(), [(picture.url, picture.role, picture.context) for picture in parsed.pictures]


def print_speed(kind: str, htmls: Sequence[str]) -> None:
    import trafilatura
    from resiliparse.extract.html2text import extract_plain_text

    cleaners = {
        "trafilatura": trafilatura.extract,
        "resiliparse": lambda html: extract_plain_text(html, main_content=True),
        "imgfilter, text": lambda html: clean(html).text,
        "imgfilter, every field": lambda html: clean(html).to_json(),
        "imgfilter, every field and picture": with_pictures,
    }
    times = cpu_seconds(*(job(cleaner, htmls) for cleaner in cleaners.values()))
    rows = (
        [name, round(len(htmls) / own), *(f"{peer / own:.2f}x" for peer in times[:2])]
        for name, own in zip(cleaners, times, strict=True)
    )
    print_table([f"{len(htmls)} {kind} pages", "pages/s", "to trafilatura", "to resiliparse"], rows)


def query_costs(pages: Sequence[Page]) -> Iterator[tuple[str, str]]:
    for language in ("en", "zh"):
        texts = [page["text"] for page in pages if page["lang"] == language][:100]
        vocabulary = sorted({word for text in texts for word in words(text)})
        queries = (" OR ".join(f'"{word}"' for word in vocabulary[:: len(vocabulary) // n][:n]) for n in (10, 1000))
        few, many = cpu_seconds(*(job(Query(query).matches, texts) for query in queries))
        yield language, f"{many / few:.2f}x"


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--folds", type=Path, metavar="DIR", help="score accuracy, with training.text's --folds")
    args = parser.parse_args()
    pages = read_pages(args.corpus)
    if args.folds:
        scorers = [Scorer.load(args.folds / f"{fold}.npz") for fold in range(FOLDS)]
        scores, checks = accuracy(pages, scorers)
        rows = ([name, count, *(f"{figure:.4f}" for figure in score)] for name, (count, score) in scores.items())
        print_table(["pages", "count", *Score._fields], rows)
        rows = ([kind, len(kept), f"{fmean(kept):.3f}"] for kind, kept in checks.items())
        print_table(["in the Markdown", "count", "share kept"], rows)
    else:
        print_speed("real", [page["html"] for page in pages[::8]])
        print_speed("small", [inputs.article(seed) for seed in range(500)])
        print_table(["language", "cost of 1,000 terms, to 10"], query_costs(pages))


if __name__ == "__main__":
    main()
