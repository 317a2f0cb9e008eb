import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from imgfilter.cli.settings import with_options
from imgfilter.cli.terminal import counted, harmless, say, show
from imgfilter.errors import ArgumentError, InputError
from imgfilter.options import Options

if TYPE_CHECKING:
    from imgfilter.topics.examples import Example
    from imgfilter.topics.report import Report
    from imgfilter.topics.terms import Document

_MATRIX_CLASSES = 12  # more do not fit a terminal


def _switch(meaning: str) -> Any:
    return typer.Option(
        help=meaning, rich_help_panel="Steps (by default, each is kept if cross-validation says that it helps)"
    )


@with_options("timeout", "Network")
def train(
    data: Annotated[Path, typer.Argument(readable=False)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    label_column: Annotated[str | None, typer.Option(metavar="NAME", help="The column of the labels.")] = None,
    method: Annotated[
        Literal["default", "classic"], typer.Option(help="Choose the steps, or take tag weights and links alone.")
    ] = "default",
    tag_weights: Annotated[bool | None, _switch("Count titles, headings and bold more.")] = None,
    links: Annotated[bool | None, _switch("Move a page towards the pages that it links to.")] = None,
    anchors: Annotated[bool | None, _switch("Read the text of links to the page.")] = None,
    referrers: Annotated[bool | None, _switch("Read the headings of pages that link to it.")] = None,
    fields: Annotated[bool | None, _switch("Read title, headings and opening apart.")] = None,
    url: Annotated[bool | None, _switch("Read the URL's path.")] = None,
    *,
    options: Options,
) -> None:
    """Train a topic model on labelled pages.

    DATA is a folder with a folder for each class, or a .csv or .jsonl file. The model's F1 on a kept-out fifth of the
    pages is printed, and its confusion matrix drawn.
    """
    from imgfilter.topics.classifier import Classifier
    from imgfilter.topics.examples import labelled_examples
    from imgfilter.topics.report import fit_and_report
    from imgfilter.topics.storage import check_target

    switches = {
        "tag_weights": tag_weights,
        "links": links,
        "anchors": anchors,
        "referrers": referrers,
        "fields": fields,
        "url": url,
    }
    check_target(output)
    examples = labelled_examples(data, options, label_column)
    pages = [(example.label, page) for example, page in _read(examples, options) if not isinstance(page, InputError)]
    labels = [label for label, _ in pages]
    if empty := {example.label for example in examples} - {"", *labels}:
        raise ArgumentError(f"{data}: the class {min(empty)!r} is empty, since none of its pages could be read")
    classifier = Classifier(method=method).set_params(**{step: on for step, on in switches.items() if on is not None})
    try:
        report = fit_and_report(classifier, [page for _, page in pages], labels)
    except ArgumentError as error:
        raise ArgumentError(f"{data}: {error}") from error
    classifier.save(output)
    say(f"Wrote {output}, trained on {counted(len(pages), 'page')}. Steps: {', '.join(classifier.steps_) or 'none'}")
    if report:
        _print_report(report)
        drawing = output.with_name(f"{output.name}.confusion.svg")
        report.draw(drawing)
        say(f"Wrote {drawing}")
    else:
        say("There are too few pages to keep any out, so the model is untested")
    sys.exit(1 if len(pages) < len(examples) else 0)


@with_options("column", "base_url", "timeout", "Network")
def classify(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...")],
    model: Annotated[
        Path, typer.Option("--model", "-m", metavar="MODEL", readable=False, help="A file from `imgfilter train`.")
    ],
    *,
    options: Options,
) -> None:
    """Print each page's category as a line of JSON.

    An INPUT is a page, a folder, a URL, a list, a table, or - for stdin. Links among the inputs count. A line also
    holds the confidence and the top terms.
    """
    from imgfilter.topics import load_model
    from imgfilter.topics.examples import unlabelled_examples

    topics, failed = load_model(model), False
    pages = _read(unlabelled_examples(inputs, options), options)
    # A model that reads links needs all pages at once. Any other answers as they come.
    for batch in [list(pages)] if topics.reads_links else ([pair] for pair in pages):
        predictions = iter(topics.predict([page for _, page in batch if not isinstance(page, InputError)]))
        for example, page in batch:
            line: dict[str, object] = {"source": example.name, "category": None, "confidence": None, "terms": ()}
            if isinstance(page, InputError):
                failed, line["error"] = True, str(page)
            else:
                topic = next(predictions)
                line |= {"category": topic.category, "confidence": round(topic.confidence, 4), "terms": topic.terms}
                line["error"] = None
            show(json.dumps(line, ensure_ascii=False))
    sys.exit(1 if failed else 0)


def _read(examples: Iterable["Example"], options: Options) -> Iterator[tuple["Example", "Document | InputError"]]:
    """Read each page with no browser, and report those that fail."""
    from imgfilter.pipeline import Extractor
    from imgfilter.topics.examples import read_example

    with Extractor(replace(options, text_only=True)) as extractor:
        for example in examples:
            try:
                yield example, read_example(example, extractor.article)
            except InputError as error:
                say(f"imgfilter: {error}")
                yield example, error


def _print_report(report: "Report") -> None:
    from rich.console import Console
    from rich.table import Table

    shown = range(len(report.classes) if len(report.classes) <= _MATRIX_CLASSES else 0)
    table = Table("", "class", box=None, pad_edge=False)
    for heading in ("F1", "pages", *(f"as {column + 1}" for column in shown)):
        table.add_column(heading, justify="right")
    for row, (name, counts) in enumerate(zip(report.classes, report.confusion, strict=True)):
        f1 = f"{report.f1[name]:.3f}" if name in report.f1 else "-"
        table.add_row(str(row + 1), harmless(name), f1, str(counts.sum()), *map(str, counts[: len(shown)]))
    Console(markup=False, emoji=False, highlight=False, width=200).print(table)
    show(f"Macro-F1 {report.macro_f1:.3f} on {counted(int(report.confusion.sum()), 'kept-out page')}")
    if report.gains:
        show("Gain of each step: " + ", ".join(f"{step} {gain:+.3f}" for step, gain in report.gains.items()))
