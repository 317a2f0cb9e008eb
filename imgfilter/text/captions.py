"""The element that captions a picture."""

from itertools import islice

from imgfilter.text.placement import CAPTION_LENGTH, Placement, laid_out
from imgfilter.text.tree import HEADINGS, LINE_BREAK, Tree
from imgfilter.text.vocabulary import Name

_REACH = 6  # levels above a picture
_MOST_ELEMENTS = 200  # in a picture's box; a larger one is a part of the page
_LINE_LENGTH = 250  # characters in a caption that only its style marks as one
_SMALL_TAGS = "i", "em", "small", "cite"


def caption_of(placement: Placement, element: int) -> int:
    """The element that holds the picture's caption, or 0."""
    tree = placement.tree
    figures = tree.enclosing("figure")
    if figure := figures[element]:
        # A picture in a gallery may have only the gallery's caption.
        return (
            _figcaption(tree, figure)
            or _named(placement, element)
            or _figcaption(tree, figures[tree.parents[figure]])
            or _styled(placement, element)
        )
    return _named(placement, element) or _styled(placement, element)


def _figcaption(tree: Tree, figure: int) -> int:
    figures = tree.enclosing("figure")
    inside = range(figure + 1, min(tree.ends[figure], figure + _MOST_ELEMENTS)) if figure else ()
    last = [tree.enclosing("figcaption")[tree.ends[figure] - 1]] if figure else []
    own = (at for at in (*inside, *last) if tree.tags[at] == "figcaption" and figures[at] == figure)
    return next((at for at in own if tree.length_of(at)), 0)


def _named(placement: Placement, element: int) -> int:
    """One that is named as a caption, inside the picture's own box or next after it."""
    tree = placement.tree
    if not tree.has_name(Name.CAPTION) and not tree.has_any("figcaption"):
        return 0
    count = len(placement.pictures_in(element))
    for holder in islice(tree.lineage(element), _REACH):
        end, pictures = tree.ends[holder], placement.pictures_in(holder)
        if end - holder > _MOST_ELEMENTS or tree.length_of(holder) > 2 * CAPTION_LENGTH or placement.is_wrapper[holder]:
            break
        may_be_shared = len(pictures) > count and tree.length_of(holder) and not tree.names[holder] & Name.CAPTION
        if len(pictures) > count + 2 or (may_be_shared and _has_others(placement, holder, element)):
            break
        is_followed = end < tree.ends[tree.parents[holder]] and not placement.pictures_in(end)
        for other in (*range(holder + 1, end), *([end] if is_followed else ())):
            is_named = tree.names[other] & Name.CAPTION and not other <= element < tree.ends[other]
            if is_named and 0 < tree.length_of(other) < 2 * CAPTION_LENGTH:
                return int(other)
        # WordPress names the box around both.
        if tree.names[holder] & Name.CAPTION and tree.length_of(holder):
            return max(tree.boxes[tree.blocks_in(holder)[-1]], holder)
    return 0


def _has_others(placement: Placement, holder: int, element: int) -> bool:
    tree = placement.tree
    owners = (tree.owners[placement.picture_runs[at]] for at in placement.pictures_in(holder))
    return any(
        owner != element and tree.tags[owner] == "img" and tree.get(owner, "alt") != tree.get(element, "alt")
        for owner in owners
    )


def _styled(placement: Placement, element: int) -> int:
    """A short line right under a picture of the article, which is italic, small or centred unlike the text."""
    tree = placement.tree
    first, run = tree.first_runs[element], tree.last_runs[element]
    block = tree.block_at(first)
    if tree.edges[tree.starts[block]] != tree.edges[first] and tree.run(first - 1) != LINE_BREAK:
        return 0  # it stands in a line of text
    while run < len(tree.owners) and (tree.run(run).isspace() or tree.tags[tree.owners[run]] == "noscript"):
        run += 1
    if run == len(tree.owners) or not tree.run(run) or tree.block_at(run) > block + 2:
        return 0
    owner, line = tree.owners[run], tree.block_at(run)
    box, length = tree.boxes[line], tree.edges[tree.starts[line + 1]] - tree.edges[run]
    is_lone_line = length <= _LINE_LENGTH and tree.length_of(box) <= length + 2
    if not is_lone_line or tree.tags[box] in HEADINGS or not placement.is_in_article(element):
        return 0
    small = tree.enclosing(*_SMALL_TAGS)[owner]
    is_small = (small > element and tree.length_of(small) > 0.8 * length) or laid_out(tree, owner, "text")[-1:] == [1]
    is_centred = _is_centred(tree, box) and length < _LINE_LENGTH / 3 and not tree.enclosing("b", "strong", "a")[owner]
    return box if is_small or (is_centred and not (line + 1 < len(tree) and _is_centred_text(tree, line + 1))) else 0


def _is_centred(tree: Tree, box: int) -> bool:
    return tree.tags[box] == "center" or "center" in tree.get(box, "align") + tree.get(box, "style")


def _is_centred_text(tree: Tree, block: int) -> bool:
    return bool(tree.text_of(block)) and _is_centred(tree, tree.boxes[block])
