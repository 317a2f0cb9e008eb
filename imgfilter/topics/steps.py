"""The steps that a model may take beyond counting words."""

from typing import TypeAlias

Steps: TypeAlias = frozenset[str]

PAGE_STEPS = ("tag_weights", "log_counts", "fields", "url", "phrases", "concentration", "contrast")
COLLECTION_STEPS = ("anchors", "referrers", "position", "links")
"""These read other pages."""
STEPS = PAGE_STEPS + COLLECTION_STEPS

STATED_STEPS = frozenset({"tag_weights", "links"})
"""The method of Guo and Jiang."""
USUAL_STEPS = frozenset({"log_counts", "fields", "url", "contrast", "anchors", "referrers", "position"})
"""Each helps on WebKB or on Sogou. Choosing the steps anew for each set of pages takes long and gains nothing."""

# The length of each field's vector beside the body's, which is 1. Tuned on WebKB and Sogou.
# Stored models rely on these numbers.
_FIELD_LENGTHS = {
    "fields": {"title": 0.5, "headings": 0.4, "opening": 0.4},
    "url": {"url": 0.5},
    "phrases": {"pairs": 0.8, "characters": 0.6},
    "anchors": {"anchors": 0.7},
    "referrers": {"referrers": 0.6},
    "position": {"position": 0.3},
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
