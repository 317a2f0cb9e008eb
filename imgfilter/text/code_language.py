"""The language of a code listing."""

import re
from itertools import islice

from imgfilter.text.document import Document
from imgfilter.text.vocabulary import Name

_REACH = 5  # levels between a listing and the highlighter's box
_STATED_LANGUAGE = re.compile(r"(?<![\w-])(?:language-|lang[-:]|brush: ?|highlight-(?:source-)?|src-)([\w+#]+)")
_LANGUAGES = """bash c cpp cs csharp css diff go groovy haskell html ini java javascript js json jsx kotlin lua
    markdown matlab perl php powershell py python r ruby rust scala sh shell sql swift toml ts typescript xml yaml"""
_NO_LANGUAGE = frozenset({"default", "none", "plain", "plaintext", "text", "undefined", "auto"})


def code_language(document: Document, listing: int) -> str:
    """The language that the page states for a listing, or the empty string."""
    inside = [at for at in range(listing + 1, min(document.ends[listing], listing + 4)) if document.tags[at] == "code"]
    for element in (listing, *inside, *islice(document.lineage(document.parents[listing]), _REACH)):
        attributes, classes = document.attributes[element], document.classes(element)
        if not (element >= listing or document.names[element] & Name.CODE):
            continue
        stated = [attributes.get(name, "") for name in ("data-language", "data-lang", "data-enlighter-language")]
        stated += _STATED_LANGUAGE.findall(" ".join(classes))
        stated += [name for name in [*classes, attributes.get("lang", "")] if name in _LANGUAGES.split()]
        for language in stated:
            if re.fullmatch(r"[\w+#-]{1,20}", language, re.ASCII) and language.lower() not in _NO_LANGUAGE:
                return language.lower()
    return ""
