"""Lazy loading writes one picture as up to three elements: a placeholder, an `<img>` to fill, and a `<noscript>`."""

from itertools import islice

from imgfilter.text.placement import Placement
from imgfilter.text.tree import Tree
from imgfilter.text.vocabulary import Name

_REACH = 4  # levels between one of them and the box that holds them all
_MOST = 3


def may_have_stand_ins(tree: Tree) -> bool:
    if tree.has_any("noscript") or tree.has_name(Name.PLACEHOLDER):
        return True
    return any(" blur(" in f" {style}".replace(":", " ") for _, _, style in tree.stated("style") if "blur" in style)


def is_blurred(tree: Tree, element: int) -> bool:
    return bool(tree.names[element] & Name.PLACEHOLDER) or "blur(" in tree.get(element, "style")


def same_picture(placement: Placement, element: int) -> list[int]:
    """All the elements that show the same picture as this one, in order."""
    tree, found = placement.tree, [element]
    for holder in islice(tree.lineage(tree.parents[element]), _REACH):
        places = placement.pictures_in(holder)
        if len(places) > _MOST:
            break
        runs = placement.picture_runs[places.start : places.stop]
        if len(runs) > len(found):
            elements = [tree.owners[run] for run in runs]
            if tree.flow.text[tree.edges[runs[0]] : tree.edges[runs[-1]]].strip() or not _are_one(tree, elements):
                break
            found = elements
    return found if len(found) > 1 and element in found else _with_noscript(tree, element)


def _are_one(tree: Tree, elements: list[int]) -> bool:
    noscripts = [at for at in elements if tree.tags[at] == "noscript"]
    sharp = [at for at in elements if at not in noscripts and not is_blurred(tree, at)]
    if len(noscripts) > 1 or (len(elements) == len(sharp)) or not (sharp or noscripts):
        return False
    # Beside a <noscript>, an image that has no file yet shows that the other one is its placeholder.
    return len(sharp) < 2 or not all(tree.get(at, "src") for at in sharp)


def _with_noscript(tree: Tree, element: int) -> list[int]:
    """An image and the `<noscript>` right after it, where pictures follow each other with no box of their own."""
    for image in (element, element - 1):
        pair = slice(image, image + 2)
        if tree.tags[pair] == ["img", "noscript"] and len(set(tree.parents[pair])) == 1:
            return [image, image + 1] if tree.flow.is_shown[pair].all() else [element]
    return [element]
