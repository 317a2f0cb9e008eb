"""Many sources, into one output folder."""

from imgfilter.batch.running import Batch

__all__ = ["Batch"]
