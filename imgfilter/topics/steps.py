"""The steps that a model may take beyond counting words, in the order in which training tries them."""

from typing import TypeAlias

Steps: TypeAlias = frozenset[str]

PAGE_STEPS = ("log_counts", "fields", "url", "phrases", "tag_weights", "concentration", "contrast")
COLLECTION_STEPS = ("anchors", "referrers", "links")
"""These read other pages."""
STEPS = PAGE_STEPS + COLLECTION_STEPS
STATED_STEPS = frozenset({"tag_weights", "links"})
"""The method of Guo and Jiang."""

# The length of each field's vector beside the body's, which is 1. Tuned on the training parts of WebKB and Sogou.
_FIELD_LENGTHS = {
    "fields": {"title": 0.5, "headings": 0.4, "opening": 0.4},
    "url": {"url": 0.5},
    "phrases": {"pairs": 0.8, "characters": 0.6},
    "anchors": {"anchors": 0.7},
    "referrers": {"referrers": 0.6},
}


def body_field(steps: Steps) -> str:
    return "tagged" if "tag_weights" in steps else "words"


def fields_of(steps: Steps) -> dict[str, float]:
    """The fields that these steps read, in the order of their columns, with the length of each."""
    lengths = {body_field(steps): 1.0}
    for step, fields in _FIELD_LENGTHS.items():
        if step in steps:
            lengths |= fields
    return lengths
