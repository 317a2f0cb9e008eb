"""The output folder."""

from imgfilter.store.records import RECORDS, Line, read_records
from imgfilter.store.run import Run, Task

__all__ = ["RECORDS", "Line", "Run", "Task", "read_records"]
