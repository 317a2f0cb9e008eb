"""The real command, as tests run it."""

import json
import subprocess
import sys

from bench.measuring import ROOT

SAMPLES = ROOT / "samples"


def imgfilter(*arguments, **settings):
    command = [sys.executable, "-m", "imgfilter", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=False, **settings)


def records_in(folder):
    return [json.loads(line) for line in (folder / "records.jsonl").read_bytes().splitlines()]
