"""HTML -> `Tree`."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from imgfilter.text.hidden import HIDING_STYLE, is_folded, streamed, veiled
from imgfilter.text.limits import MAX_ELEMENTS, check_markup, too_many_elements
from imgfilter.text.tree import HEADINGS, LINE_BREAK, Tree

_INLINE, _BOX, _PICTURE, _BREAK, _OPAQUE, _UNSEEN = range(6)
_BOXES = """address article aside blockquote body button caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form header hgroup hr html legend li main marquee menu nav noscript ol p pre search section
    summary table tbody td tfoot th thead tr ul xmp"""
_KINDS: dict[str | None, int] = {
    **dict.fromkeys([*_BOXES.split(), *HEADINGS], _BOX),
    **dict.fromkeys(["audio", "canvas", "embed", "iframe", "object", "select", "svg", "textarea", "video"], _OPAQUE),
    **dict.fromkeys(["annotation", "annotation-xml", "datalist", "noembed", "noframes", "rp", "rt"], _UNSEEN),
    **dict.fromkeys(["-comment", "-doctype", "link", "meta", "script", "style", "template", "title", None], _UNSEEN),
    "img": _PICTURE,
    "br": _BREAK,
}
_LABELS = frozenset({"a", "abbr", "label", "small", "span", "strong", "time"})
_TWO_WORDS = re.compile(r"[A-Za-z0-9][A-Z0-9$€£]|[0-9][a-z]")
_BOX_STYLE = re.compile(r"display\s*:\s*(?:block|flex|grid|list-item|table)", re.IGNORECASE)


def parse(html: str, source: str) -> Tree:
    """Build the tree of what is visible. `source` names the page in errors."""
    data = html.encode(errors="replace")
    check_markup(data, source)
    # Mutation events make a long <select> quadratic.
    document = LexborHTMLParser(data, options=LexborDocumentOptions.WO_EVENTS)
    tree, hidden = _walk(document.root, source, set(), {})
    segments = streamed(hidden)
    if (shown := veiled(hidden, "".join(tree.runs)) if hidden else set()) or segments:
        tree, _ = _walk(document.root, source, shown, segments)
    tree.metas = [node.attributes for node in document.tags("meta")]
    return tree


def _walk(
    node: LexborNode | None, source: str, shown: set[int], segments: dict[str | None, LexborNode]
) -> tuple[Tree, list[LexborNode]]:
    """Return the tree and the hidden nodes left out of it. This loop is most of the cleaner's time, so it is flat."""
    tree = Tree()
    tags, parents, runs, owners = tree.tags, tree.parents, tree.runs, tree.owners
    first_runs, last_runs, all_attributes = tree.first_runs, tree.last_runs, tree.attributes
    starts, boxes, kind_of = tree.starts, tree.boxes, _KINDS.get
    hidden: list[LexborNode] = []
    placed: set[int] = set()
    stack: list[tuple[LexborNode | None, int]] = []
    parent = box = 0
    in_block = False
    while node is not None or stack:
        if node is None:
            in_block = in_block and parent != box
            node, box = stack.pop()
            last_runs[parent] = len(runs)
            parent = parents[parent]
            continue
        current, node = node, node.next
        if current.is_text_node:
            if not in_block and current.is_empty_text_node and tags[box] != "pre":
                continue
            run, owner = current.text_content or "", parent
            if in_block and first_runs[owner] == len(runs) and runs[-1][-1:].isalnum() and _is_apart(tree, run, owner):
                run = f" {run}"
        else:
            tag = current.tag
            kind = kind_of(tag, _INLINE)
            if kind == _UNSEEN or tag is None:
                if tag != "template" or not (segment := segments.get(current.id)) or segment.mem_id in placed:
                    _note(tree, tag, current)
                    continue
                placed.add(segment.mem_id)
                current, tag, kind, attributes, style = segment, "div", _BOX, {}, None
            else:
                attributes = current.attributes
                style = attributes.get("style")
                if ("hidden" in attributes or tag == "noscript" or (style and HIDING_STYLE.search(style))) and (
                    current.mem_id in placed
                    or not (tag in ("html", "body") or current.mem_id in shown or is_folded(attributes))
                ):
                    hidden.append(current)
                    continue
            owner = len(tags)
            if owner > MAX_ELEMENTS:
                raise too_many_elements(source)
            if tag == "a" and in_block and tags[owners[-1]] == "a":
                runs.append(" ")  # links that touch are set apart by a style sheet
                owners.append(parent)
            tags.append(tag)
            parents.append(parent)
            all_attributes.append(attributes)
            first_runs.append(count := len(runs))
            last_runs.append(count + 1 if kind == _PICTURE else count)
            if kind <= _BOX:
                stack.append((node, box))
                node, parent = current.first_child, owner
                if kind == _BOX or "-" in tag or (style and _BOX_STYLE.search(style)):
                    box, in_block = owner, False
                continue
            if kind != _PICTURE and not in_block:
                continue
            run = "" if kind == _PICTURE else LINE_BREAK if kind == _BREAK else " "
        if not in_block:
            starts.append(len(runs))
            boxes.append(box)
            in_block = True
        runs.append(run)
        owners.append(owner)
    last_runs[0] = len(runs)
    return tree, hidden


def _is_apart(tree: Tree, run: str, owner: int) -> bool:
    """Whether an element's first run starts a word though it touches the last, as in spans of "2024" and "90 min"."""
    before, other = tree.runs[-1], tree.owners[-1]
    return (
        tree.tags[owner] in _LABELS
        and tree.tags[other] in _LABELS
        and tree.last_runs[other] == len(tree.runs)
        and ("class" in tree.attributes[owner] or "class" in tree.attributes[other])
        and len(before) + len(run) > 2  # an animated word has a span for each letter
        and _TWO_WORDS.match(before[-1] + run[:1]) is not None
        and tree.tags[tree.boxes[-1]] != "pre"
    )


def _note(tree: Tree, tag: str | None, node: LexborNode) -> None:
    """Keep what an element that never shows says about the page."""
    if tag == "link":
        tree.relations.append(node.attributes)
    elif tag == "script" and node.attrs.get("type") == "application/ld+json":
        tree.linked_data.append(node.text())
    elif tag == "title":
        tree.title = tree.title or node.text()
