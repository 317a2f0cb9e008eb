__version__ = "0.2.0"

RECORD_VERSION = 2
"""The version of a line in records.jsonl."""
