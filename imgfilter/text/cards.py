"""A picture's card: the box that holds it with its own text, and no other picture."""

from collections.abc import Iterator

from imgfilter.text.placement import Placement, laid_out, size_of
from imgfilter.text.vocabulary import Name

_CARD_LENGTH = 700  # characters; a box with more text is a part of the page
_MOST_PICTURES = 12  # with its badges, stars and avatars
# Another picture in a card is an avatar or a badge if a side is under this share of the first's, and so many pixels.
_MINOR_SHARE, _MINOR_SIDE = 0.55, 70
_MINOR_NAMES = Name.ICON | Name.LOGO | Name.AUTHOR | Name.ORNAMENT | Name.PLACEHOLDER


def card_boxes(placement: Placement, element: int) -> Iterator[int]:
    """The boxes around the picture that each add text, as long as they are small and show no other picture."""
    tree, length, count = placement.tree, 0, 1
    for holder in tree.lineage(element):
        held, pictures = tree.length_of(holder), placement.pictures_in(holder)
        if held > _CARD_LENGTH or len(pictures) > _MOST_PICTURES or tree.tags[holder] == "body":
            return
        if len(pictures) > count and holder != element:
            owners = (tree.owners[placement.picture_runs[at]] for at in pictures)
            if any(_is_rival(placement, element, other) for other in owners):
                return
        count = len(pictures)
        if held > length:
            length = held
            yield holder


def _is_rival(placement: Placement, element: int, other: int) -> bool:
    """Whether another picture is as much a subject as this one, and no part of the same card."""
    tree, links = placement.tree, placement.links
    if other == element or tree.tags[other] == "noscript" or other <= element < tree.ends[other]:
        return False
    if links[element] and links[other] == links[element]:
        return False
    own, theirs = size_of(tree, element), size_of(tree, other)
    if own and theirs:
        sides = [(side, mine) for side, mine in zip(theirs, own, strict=True) if side and mine]
        is_large = all(side >= min(_MINOR_SHARE * mine, _MINOR_SIDE) for side, mine in sides)
        return is_large and not _lies_on(placement, element, other)
    is_minor = (tree.names[other] | tree.names[tree.parents[other]]) & _MINOR_NAMES
    return tree.tags[other] == tree.tags[element] and not is_minor


def _lies_on(placement: Placement, element: int, other: int) -> bool:
    """As a frame or a shade does."""
    own, theirs = (laid_out(placement.tree, at, "box") for at in (element, other))
    return bool(own and theirs) and placement.tree.tags[other] != placement.tree.tags[element] and gap(own, theirs) < 0


def gap(one: list[int], other: list[int]) -> int:
    """Between two boxes. It is negative if they overlap."""
    return max(one[0] - other[2], other[0] - one[2], one[1] - other[3], other[1] - one[3])
