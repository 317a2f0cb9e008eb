"""The cleaner's accuracy and speed, and the query's cost: `python -m bench.text CORPUS [--folds DIR]`."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from bench.measuring import corpus_tool
from imgfilter.text import Article, Query, clean
from imgfilter.text.body import find_body
from imgfilter.text.parsing import parse
from imgfilter.text.scorer import Scorer
from imgfilter.text.words import words
from training.text.examples import FOLDS, fold_of, read_pages

Page = dict[str, Any]


def accuracy(corpus: Path, pages: Sequence[Page], scorers: Sequence[Scorer]) -> dict[str, dict[str, float]]:
    """The corpus's own scores, each page cleaned by the scorer of its fold."""
    score_text = corpus_tool(corpus.resolve(), "score_text")
    texts = {}
    for page in pages:
        tree = parse(page["html"], page["id"])
        texts[page["id"]] = Article(tree, *find_body(tree, scorers[fold_of(page)])).text
    return dict(score_text.summarise(score_text.score_pages(texts, pages)))


def seconds(function: Callable[[str], object], inputs: Sequence[str]) -> float:
    """The CPU time of the better of two passes."""
    times = []
    for _ in range(2):
        start = time.process_time()
        for one in inputs:
            function(one)
        times.append(time.process_time() - start)
    return min(times)


def print_speed(htmls: Sequence[str]) -> None:
    import trafilatura
    from resiliparse.extract.html2text import extract_plain_text

    cleaners = {
        "resiliparse": lambda html: extract_plain_text(html, main_content=True),
        "trafilatura": trafilatura.extract,
        "imgfilter, text": lambda html: clean(html).text,
        "imgfilter, every field": lambda html: clean(html).to_json(),
    }
    times = {name: seconds(cleaner, htmls) for name, cleaner in cleaners.items()}
    print("| cleaner | pages/s | to trafilatura | to resiliparse |\n|---|--:|--:|--:|")
    for name, spent in times.items():
        ratios = " | ".join(f"{times[peer] / spent:.2f}x" for peer in ("trafilatura", "resiliparse"))
        print(f"| {name} | {len(htmls) / spent:.0f} | {ratios} |")


def print_query_cost(pages: Sequence[Page]) -> None:
    print("\n| language | cost of 1,000 terms, to 10 |\n|---|--:|")
    for language in ("en", "zh"):
        texts = [page["text"] for page in pages if page["lang"] == language][:100]
        vocabulary = sorted({word for text in texts for word in words(text)})
        queries = (" OR ".join(f'"{word}"' for word in vocabulary[:: len(vocabulary) // n][:n]) for n in (10, 1000))
        few, many = (seconds(Query(query).matches, texts) for query in queries)
        print(f"| {language} | {many / few:.2f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--folds", type=Path, metavar="DIR", help="score accuracy, with training.text's --folds")
    args = parser.parse_args()
    pages = read_pages(args.corpus)
    if args.folds:
        scorers = [Scorer.load(args.folds / f"{fold}.npz") for fold in range(FOLDS)]
        print("| pages | count | precision | recall | F1 |\n|---|--:|--:|--:|--:|")
        for name, row in accuracy(args.corpus, pages, scorers).items():
            print(f"| {name} | {row['pages']} | {row['precision']:.3f} | {row['recall']:.3f} | {row['f1']:.4f} |")
    else:
        print_speed([page["html"] for page in pages[::8]])
        print_query_cost(pages)


if __name__ == "__main__":
    main()
