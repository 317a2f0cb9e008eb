"""What can go wrong. Every message says what, where and what to do next."""

from typing import Self

from imgfilter.causes import Cause


class ImgfilterError(Exception):
    """The base of all of imgfilter's errors."""


class ArgumentError(ImgfilterError, ValueError):
    """A wrong call: an option, a query or an array that cannot be used."""


class ExpressionError(ArgumentError):
    """A query or a condition with a mistake at `position`. `kind` says which of the two it is."""

    _SHOWN = 60  # characters on either side of the mistake

    def __init__(self, kind: str, expression: str, position: int, problem: str) -> None:
        super().__init__(kind, expression, position, problem)
        self.kind, self.problem, self.position = kind, problem, position
        line = "".join(character if character.isprintable() else " " for character in expression)
        self.before, self.after = line[max(0, position - self._SHOWN) : position], line[position:][: self._SHOWN]

    def __str__(self) -> str:
        from rich.cells import cell_len

        pointer = " " * cell_len(self.before) + "^"
        return (
            f"bad {self.kind} at column {self.position + 1}: {self.problem}\n  {self.before}{self.after}\n  {pointer}"
        )


class SetupError(ImgfilterError):
    """The machine lacks something, such as a browser or an extra. The message names the command that gets it."""


class NoOcrError(SetupError):
    """The ocr extra is missing. Unlike other faults of the set-up, this need not stop the pages of a batch."""


class InputError(ImgfilterError):
    """One input cannot be processed. In a batch it becomes an error record, and the rest go on.

    `retry_after` is how many seconds its server asked to be left alone.
    """

    def __init__(self, source: str, cause: Cause, detail: str = "", retry_after: float | None = None) -> None:
        super().__init__(source, cause, detail, retry_after)
        self.source, self.cause, self.detail, self.retry_after = source, cause, detail, retry_after

    @classmethod
    def timed_out(cls, source: str, seconds: float) -> Self:
        return cls(source, Cause.TIME_OUT, f"not done in {seconds:g} s; --timeout gives it longer")

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.source, self.cause, self.detail)))
