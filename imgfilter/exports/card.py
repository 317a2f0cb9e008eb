"""A data set's README: what it holds, how it was chosen, and under which licences."""

import re

from imgfilter.exports.samples import Format, Tally
from imgfilter.results import Counts
from imgfilter.version import __version__

_SHOWN_LICENSES = 50
_PARQUET_HEADER = '---\nconfigs:\n- config_name: default\n  data_files: "*.parquet"\n---\n\n'
_DESCRIPTIONS: dict[Format, str] = {
    "parquet": 'A row for each picture. Load it with `datasets.load_dataset("PATH")`.',
    "interleaved": 'A row for each page, in the layout of OBELICS. Load it with `datasets.load_dataset("PATH")`.',
    "markdown": "A folder for each page, with its text as Markdown and its pictures.",
    "imagefolder": 'Load it with `datasets.load_dataset("imagefolder", data_dir="PATH")`.',
    "webdataset": "Each sample has its image, its `txt` and its `json`. Load the tar files with `webdataset`.",
    "coco": 'Load it with `pycocotools.coco.COCO("PATH/annotations.json")`.',
}


def card(form: Format, flags: str, counts: Counts, tally: Tally) -> str:
    pages = f" on {tally.counts['pages']:,} pages" if tally.counts["pages"] else ""
    left_out = [
        f"{tally.counts[why]:,} were left out as {why}" for why in ("damaged", "without a file") if tally.counts[why]
    ]
    licenses = tally.licenses.most_common()
    rows = [f"| {_code(name) if name else 'none stated'} | {number:,} |" for name, number in licenses[:_SHOWN_LICENSES]]
    if others := sum(number for _, number in licenses[_SHOWN_LICENSES:]):
        rows.append(f"| others | {others:,} |")
    parts = [
        "# Pictures and text from web pages",
        f"{tally.counts['pictures']:,} pictures{pages}, exported by imgfilter {__version__}. {_DESCRIPTIONS[form]}",
        "## Selection",
        _indented([f"imgfilter export DIR --format {form} {flags}".strip()]),
        _indented([*counts.lines(), *left_out]),
        "## Licences",
        "These are the licences that the pages link to. They need not cover each picture.",
        "\n".join(["| licence | pictures |", "|---|--:|", *rows]),
    ]
    return _PARQUET_HEADER * (form in ("parquet", "interleaved")) + "\n\n".join(parts) + "\n"


def _indented(lines: list[str]) -> str:
    return "\n".join(f"    {part}" for line in lines for part in line.splitlines())


def _code(text: str) -> str:
    """A page chose this text, so it must not become markup."""
    return "`" + re.sub(r"[`|\s<]", lambda found: f"%{ord(found[0]):02X}", text[:200]) + "`"
