"""The runs of one block -> Markdown. The page's own text is escaped, so it never becomes markup."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from urllib.parse import quote

import numpy as np

from imgfilter.text.links import absolute
from imgfilter.text.pictures import ArticlePicture
from imgfilter.text.tex import DELIMITED, formula_in
from imgfilter.text.tree import Tree, tidy

# An underscore inside a word and a plain ampersand are harmless.
_SPECIAL = re.compile(r"[\\`*\[\]<|~_&](?:(?<![_&])|(?<=_)(?:(?<![^\W_]_)|(?![^\W_]))|(?<=&)(?=#?\w+;))")
_MAY_BE_SPECIAL = tuple("\\`*[]<|~_&")
_UNSAFE_IN_TARGET = re.compile(r"[\s()<>\\|\"`]")
_LETTERS = re.compile(r"[^\W_](?:.*[^\W_])?", re.DOTALL)  # from the first to the last

_STRONG, _EMPHASIS, _STRUCK, _CODE, _WHOLE, _LINK = (
    1,
    2,
    4,
    8,
    16,
    32,
)  # a _WHOLE run is a picture, a formula or a footnote
_TAG_STYLES = {_LINK: ("a",), _STRONG: ("b", "strong"), _EMPHASIS: ("em", "i"), _CODE: ("code", "kbd", "samp", "tt")}


def escape(text: str) -> str:
    for character in _MAY_BE_SPECIAL:  # far quicker than the pattern, on the many texts that have none
        if character in text:
            return _SPECIAL.sub(r"\\\g<0>", text)
    return text


def backticks(code: str, least: int) -> str:
    """More in a row than the code has."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _target(url: str) -> str:
    return _UNSAFE_IN_TARGET.sub(lambda found: quote(found[0]), url)


def _wrap(text: str, before: str, after: str) -> str:
    """Put marks around the text, inside its outer white space."""
    core = text.strip()
    return text.replace(core, before + core.replace("\n", " ") + after, 1) if core else text


def _marked(text: str, marks: str, before: str, after: str) -> str:
    """Between a letter and punctuation, a star is plain text. So next to a letter, punctuation stays outside."""
    first, last = letters.span() if (letters := _LETTERS.search(text)) else (len(text), 0)
    start = first if before.isalnum() and not text[:1].isspace() else 0
    end = last if after.isalnum() and not text[-1:].isspace() else len(text)
    return text[:start] + _wrap(text[start:end], marks, marks[::-1]) + text[end:] if start < end else text


class InlineWriter:
    """`pictures` are those to show, by their elements. `notes` gathers the label of each footnote's target."""

    def __init__(self, tree: Tree, pictures: Mapping[int, ArticlePicture], base: str) -> None:
        from imgfilter.text.arrays import nearest_marked, or_paths

        self._tree, self._pictures, self._base = tree, pictures, base
        self.notes: dict[int, str] = {}
        self._labels: set[str] = set()
        styles, meanings = np.zeros(len(tree.parents), np.int64), tree.meanings
        for style, tags in _TAG_STYLES.items():
            styles[tree.has_tag(*tags)] = style
        styles[meanings.struck] |= _STRUCK
        styles[[*meanings.formulas, *meanings.footnotes]] = _WHOLE
        by_run = or_paths(tree.elements.parents, styles)[tree.flow.owners]
        by_run[tree.flow.edges[1:] == tree.flow.edges[:-1]] = _WHOLE
        self._marked_before = [0, *(by_run > 0).cumsum().tolist()]
        by_run &= ~_LINK
        # Code has no further styles.
        self._styles: list[int] = np.where(by_run >= _CODE, np.minimum(by_run & -_CODE, _WHOLE), by_run).tolist()
        self._links: list[int] = nearest_marked(tree.elements.parents, tree.has_tag("a"))[tree.flow.owners].tolist()
        # Dollar signs are escaped only where there are formulas that they could be taken for.
        self._has_tex = tree.markup.typesets_tex or bool(meanings.formulas)

    def write_block(self, block: int) -> str:
        tree = self._tree
        first, stop = tree.starts[block], tree.starts[block + 1]
        if self._marked_before[first] == self._marked_before[stop] and not self._has_tex:  # it is only text
            return escape(tidy(tree.flow.text[tree.edges[first] : tree.edges[stop]]))
        return self.write(range(first, stop))

    def write(self, runs: Iterable[int]) -> str:
        tree, styles = self._tree, self._styles
        parts: list[str] = []
        for link, linked in groupby(runs, self._links.__getitem__):
            text = "".join([self._styled(list(group), style) for style, group in groupby(linked, styles.__getitem__)])
            address = tree.hrefs[link] if link and text and not text.startswith("[^") else ""
            url = _target(absolute(self._base, address)) if address and not address.startswith("#") else ""
            if url and text.strip().endswith(f"]({url})"):
                url = ""  # it is the picture's own file
            if parts and parts[-1].endswith("!") and (url or text.startswith("[")):  # it would make the link a picture
                parts[-1] = parts[-1][:-1] + "\\!"
            parts += [_wrap(text, "[", f"]({url})") if url else text] if text else []
        return tidy("".join(parts))

    def _styled(self, runs: list[int], style: int) -> str:
        tree = self._tree
        if style == _WHOLE:
            return "".join(map(self._whole, runs))
        shown, start, stop = tree.flow.text, tree.edges[runs[0]], tree.edges[runs[-1] + 1]
        text = shown[start:stop] if runs[-1] - runs[0] < len(runs) else "".join(map(tree.run, runs))
        if style & _CODE:
            code = text.replace("\n", " ")
            ticks, pad = backticks(code, 1), " " * ("`" in code)
            return _wrap(code, ticks + pad, pad + ticks)
        text = self._with_tex(text) if self._has_tex else escape(text)
        if start and shown[start - 1] == "]" and text.startswith(("(", ":")):
            text = f"\\{text}"  # after a footnote, it would make a link or a definition
        if not style:
            return text
        block = tree.runs_of(tree.block_at(runs[0]))
        before, after = (
            shown[start - 1] if runs[0] > block.start else "",
            shown[stop : stop + (runs[-1] + 1 < block.stop)],
        )
        marks = "~~" * bool(style & _STRUCK) + "**" * bool(style & _STRONG) + "*" * bool(style & _EMPHASIS)
        return _marked(text, marks, before, after)

    def _with_tex(self, text: str) -> str:
        """TeX that a script would have set is passed on as a formula."""
        parts, start = [], 0
        for found in DELIMITED.finditer(text) if self._tree.markup.typesets_tex else ():
            parts += [escape(text[start : found.start()]).replace("$", "\\$"), str(formula_in(found))]
            start = found.end()
        return "".join([*parts, escape(text[start:]).replace("$", "\\$")])

    def _whole(self, run: int) -> str:
        tree = self._tree
        owner, text = tree.owners[run], tree.run(run)
        if owner in tree.meanings.footnotes:
            return f"[^{self._label(*tree.meanings.footnotes[owner])}]"
        if text or not (picture := self._pictures.get(owner)) or not picture.url:
            return text
        return f"![{escape(picture.alt or '')}]({_target(picture.url)})"

    def _label(self, stated: str, target: int) -> str:
        """Each note gets a label of its own, though a page may count from 1 in each section."""
        if target not in self.notes:
            label = re.sub(r"\W", "", stated) or "note"
            if not target:
                return label
            self.notes[target] = f"{label}-{len(self.notes)}" if label in self._labels else label
            self._labels.add(label)
        return self.notes[target]
