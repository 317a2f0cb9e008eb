"""An output folder as a data set, in the formats that training code loads."""

from imgfilter.exports.exporting import Export, export
from imgfilter.exports.samples import Format

__all__ = ["Export", "Format", "export"]
