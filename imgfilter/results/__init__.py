"""Reading an output folder: its index, the choice of pages and pictures, and exports."""

from imgfilter.results.results import Pages, Pictures, Results
from imgfilter.results.selection import Counts, Selection

__all__ = ["Counts", "Pages", "Pictures", "Results", "Selection"]
