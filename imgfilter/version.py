__version__ = "0.1.0"

RECORD_VERSION = 1
"""The version of a line in records.jsonl."""
