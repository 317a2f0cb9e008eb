"""Search and the viewer on a large output folder."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from bench.inputs import WORDS, write_output
from bench.measuring import print_table, seconds
from imgfilter.search import Index
from imgfilter.viewer.server import create_app

QUERIES = {
    "a rare word": WORDS[20_000],
    "a common word": WORDS[200],
    "a word in nearly every page": WORDS[5],
    "two words, and NOT a third": f"{WORDS[100]} {WORDS[300]} NOT {WORDS[50]}",
    "a phrase of common words": f'"{WORDS[20]} {WORDS[30]}"',
    "a prefix": f"{WORDS[9000][:5]}*",
}
SELECTIONS = [
    (None, None),
    (None, "role:content width>=256 aspect<2 sharpness>0.3"),
    (f"lang:en NOT {WORDS[200]}", f"role:content (height>=512 OR {WORDS[5]})"),
]
VIEWS = "/", "/?at=1500", "/?role=logo", f"/?q={WORDS[200]}", f"/pages?q={WORDS[200]}", "/errors", "/pages/7"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    count = parser.parse_args().records
    with tempfile.TemporaryDirectory() as scratch, Index(write_output(Path(scratch), count, 10)) as index:
        print(f"Indexing {count:,} records took {seconds(index.categories, 1):.0f} s.")
        rows = (
            [
                name,
                f"{len(index.pages(query)):,}",
                f"{1000 * seconds(partial(index.search, query, limit=20)):.0f}",
            ]
            for name, query in QUERIES.items()
        )
        print_table(["query", "pages found", "ms for the best 20"], rows)
        print(f"\nIndexing their {10 * count:,} pictures took {seconds(index.pictures, 1):.0f} s.")

        def choose(query: str | None, where: str | None) -> int:
            with Index(scratch) as fresh:  # so that loading the index is timed too
                return len(fresh.pictures(query, where))

        rows = (
            [*asked, f"{choose(*asked):,}", f"{1000 * seconds(partial(choose, *asked)):.0f}"] for asked in SELECTIONS
        )
        print_table(["query", "where", "pictures", "ms"], rows)
        browse = create_app(index, {"localhost"}, None).test_client().get
        print_table(["view", "ms"], ([path, f"{1000 * seconds(partial(browse, path)):.0f}"] for path in VIEWS))


if __name__ == "__main__":
    main()
