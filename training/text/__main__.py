"""Train the block scorer on the whole corpus or, with --folds, one scorer for each fold of sites kept out."""

import argparse
from pathlib import Path

from imgfilter.text.scorer import WEIGHTS
from training.text.examples import FOLDS, examples_of, fold_of, made_up_examples, read_pages
from training.text.fitting import fit_scorer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--folds", type=Path, metavar="DIR", help="where to save the scorers, for bench.text --folds")
    args = parser.parse_args()
    pages = [(page, examples_of(page)) for page in read_pages(args.corpus)]
    targets = {fold: args.folds / f"{fold}.npz" for fold in range(FOLDS)} if args.folds else {None: WEIGHTS}
    for fold, path in targets.items():
        seen = [(page, examples) for page, examples in pages if fold_of(page) != fold]
        real = [example for _, examples in seen for example in examples]
        path.parent.mkdir(parents=True, exist_ok=True)
        fit_scorer(real + made_up_examples(args.corpus, [page for page, _ in seen])).save(path)
        print(f"{path}: {path.stat().st_size / 1e6:.2f} MB, from {len(seen)} pages", flush=True)


if __name__ == "__main__":
    main()
