"""What the benchmarks share."""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]
CORPUS = ROOT.parent / "shared" / "corpus"


def corpus_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, nargs="?", default=CORPUS)
    return parser


def write_corpus_screenshots(corpus: Path, folder: Path, copies: int) -> dict[Path, dict]:
    """The corpus's screenshots as PNG files, each with its label."""
    from PIL import Image

    folder.mkdir(exist_ok=True)
    labels = {}
    for source in sorted(corpus.glob("screenshots/*.webp")):
        file = io.BytesIO()
        Image.open(source).convert("RGB").save(file, "PNG")
        for copy in range(copies):
            (path := folder / f"{source.stem}-{copy}.png").write_bytes(file.getvalue())
            labels[path] = json.loads(source.with_suffix(".json").read_text())
    return labels


def run(*arguments: object, on_one_core: bool = False, **environment: str) -> None:
    """A Python module in a process of its own. "{out}" stands for a fresh folder."""
    with tempfile.TemporaryDirectory() as out:
        subprocess.run(
            [sys.executable, "-m", *(str(argument).replace("{out}", out) for argument in arguments)],
            cwd=ROOT,
            env=os.environ | {name: value.replace("{out}", out) for name, value in environment.items()},
            preexec_fn=(lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})) if on_one_core else None,
            check=True,
            capture_output=True,
        )


def seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The best wall-clock time. With repeats, that leaves out compiling."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def cpu_seconds(*jobs: Callable[[], object], repeats: int = 3) -> list[float]:
    """Each job's best CPU time, with that of its child processes. They take turns, so that all meet the same noise."""

    def now() -> float:
        children = os.times()
        return time.process_time() + children.children_user + children.children_system

    def timed(job: Callable[[], object]) -> float:
        start = now()
        job()
        return now() - start

    return [min(times) for times in zip(*([timed(job) for job in jobs] for _ in range(repeats)), strict=True)]


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, row by row as they are measured."""
    print(f"\n| {' | '.join(head)} |\n{'|---' * len(head)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
