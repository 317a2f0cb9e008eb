"""`extract --where`: the choice among one page's pictures, as an output folder would make it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from imgfilter.options import Options
from imgfilter.record import Picture, Record
from imgfilter.selection.columns import COLUMNS, Mask, row_of, words_of
from imgfilter.selection.where import Where
from imgfilter.text.syntax import Term
from imgfilter.text.words import tokens


class Chooser:
    """Raises ArgumentError for a bad expression, and SetupError if `shows:` lacks its extra."""

    def __init__(self, expression: str, options: Options) -> None:
        self._where, self._options = Where(expression), options
        if self._where.phrases:
            from imgfilter.vision import check_installed

            check_installed()

    def choose(self, record: Record) -> Record:
        everything = np.ones(len(record.pictures), bool)
        passed, removed = self._where.choose(_PagePictures(record.pictures, self._options), everything)
        counts = dict(Counter(record.removed) + Counter(removed))
        return replace(record, pictures=list(compress(record.pictures, passed)), removed=counts)

    def worth_fetching(self, pictures: Sequence[Picture]) -> list[bool]:
        """For pictures that have no file yet, whether each may pass."""
        passed: list[bool] = self._where.may_pass(_PagePictures(pictures, self._options)).tolist()
        return passed


class _PagePictures:
    def __init__(self, pictures: Sequence[Picture], options: Options) -> None:
        self._pictures, self._options = pictures, options
        self.table = np.array(list(map(row_of, pictures)), COLUMNS)
        self._embeddings: dict[int, np.ndarray] = {}

    def mentioning(self, term: Term) -> Mask:
        return np.array([term.pattern in f" {' '.join(tokens(words_of(each)))} " for each in self._pictures], bool)

    def showing(self, phrase: str, among: Mask) -> Mask:
        from imgfilter.vision import DEFAULT_LIKENESS, load_model

        options, shown = self._options, np.zeros(len(among), bool)
        crops = {at: crop for at in np.flatnonzero(among).tolist() if (crop := self._pictures[at].crop)}
        if crops:
            model = load_model(options.vision_model, offline=options.offline)
            new = [at for at in crops if at not in self._embeddings]
            self._embeddings |= zip(new, model.embed_pictures([crops[at].pixels for at in new]), strict=True)
            likeness = model.likeness(phrase, np.stack([self._embeddings[at] for at in crops]))
            shown[list(crops)] = likeness >= (DEFAULT_LIKENESS if options.likeness is None else options.likeness)
        return shown
