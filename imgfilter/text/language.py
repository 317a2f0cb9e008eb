"""The language of a page's text. Templates often declare a wrong one, so the declaration only settles doubts."""

import re

_SAMPLE, _IDENTIFIED = 1500, 500  # characters that are read, and that the identifier gets
_LEAST_LETTERS = 60  # fewer say less than the declaration does
_SCRIPTS = {
    "ja": re.compile("[\u3041-\u30fa]"),
    "ko": re.compile("[\uac00-\ud7a3]"),
    "zh": re.compile("[\u4e00-\u9fff]"),
}
_SCRIPT_SHARE = 0.15
# Words that are common in English and in no other language. English prose has one in about 40 characters.
_ENGLISH = " the ", " and ", " with ", " that ", " you", " this ", " from "
_ENGLISH_SPACING, _DECLARED_ENGLISH_SPACING = 90, 400
_CODE = re.compile(r"(?!und|zxx)[a-z]{2,3}\b")
# The lead in py3langid's log-odds that overrules a declaration, and the least one that names a language at all.
# Both grow with the root of the text's length.
_LEAD, _DOUBT = 3, 0.5


def language_of(text: str, declared: str) -> str | None:
    """An ISO 639 code. `declared` is a tag such as "en-GB" or "pt_BR", or empty."""
    stated = code[0] if (code := _CODE.match(declared.lower().replace("_", "-"))) else None
    middle = max(len(text) - _SAMPLE, 0) // 2  # an article may open with a summary in another language
    sample = text[middle : middle + _SAMPLE]
    if not sample.isascii():
        for language, letters in _SCRIPTS.items():
            if letters.search(sample) and len(letters.findall(sample)) > _SCRIPT_SHARE * len(sample):
                return language
    # Most pages are settled here, which spares loading the identifier's model.
    spacing = _DECLARED_ENGLISH_SPACING if stated == "en" and sample.isascii() else _ENGLISH_SPACING
    if sum(map(f" {sample.lower()}".count, _ENGLISH)) * spacing > len(sample):
        return "en"
    words = " ".join(re.findall(r"[^\W\d_]+", sample[:_IDENTIFIED]))
    return _identified(words, stated) if len(words) >= _LEAST_LETTERS else stated


def _identified(words: str, stated: str | None) -> str | None:
    import py3langid

    ranking = py3langid.rank(words)
    scores, (best, best_score) = dict(ranking), ranking[0]
    if best_score - ranking[1][1] < _DOUBT * len(words) ** 0.5 and not stated:
        return None
    if stated and best_score - scores.get(stated, best_score) < _LEAD * len(words) ** 0.5:
        return stated
    return None if best == "zxx" else str(best)
