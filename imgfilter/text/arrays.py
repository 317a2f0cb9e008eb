"""The kernels over trees and hashes that several modules use, as plain functions. Importing this loads numba."""

import numpy as np

from imgfilter.text.document import Indices, Mask
from imgfilter_kernels import markup


def nearest_marked(parents: Indices, marked: Mask) -> Indices:
    """For each element, the nearest marked one among itself and its ancestors, or the root."""
    nearest = np.empty_like(parents)
    markup.nearest_marked(parents, marked, nearest)
    return nearest


def or_paths(parents: Indices, bits: Indices) -> Indices:
    """`bits`, changed in place so that each element has those of its ancestors too."""
    markup.or_paths(parents, bits)
    return bits


def empty_slots(count: int) -> Indices:
    """A hash table for so many keys."""
    return np.zeros(2 << count.bit_length(), np.int64)


def number_classes(hashes: Indices) -> Indices:
    """Number the distinct hashes from 0, in the order in which they first come."""
    numbers = np.empty_like(hashes)
    markup.number_classes(hashes, empty_slots(len(hashes)), numbers)
    return numbers


def hash_groups(hashes: Indices, groups: Indices, count: int, limit: int) -> Indices:
    """One hash for each of `count` groups, of its first `limit` members."""
    mixed = np.ones(count, np.int64)
    markup.hash_groups(hashes, groups, limit, mixed)
    return mixed
