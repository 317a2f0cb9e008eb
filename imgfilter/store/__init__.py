"""The output folder."""

from imgfilter.store.records import RECORDS, read_records

__all__ = ["RECORDS", "read_records"]
