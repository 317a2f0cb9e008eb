"""What can go wrong. Every message says what, where and what to do next."""


class ImgfilterError(Exception):
    """The base of all of imgfilter's errors."""


class ArgumentError(ImgfilterError, ValueError):
    """A wrong call: an option, a query or an array that cannot be used."""


class SetupError(ImgfilterError):
    """The machine lacks something, such as a browser or an extra. The message names the command that gets it."""


class NoOcrError(SetupError):
    """The ocr extra is missing. Unlike other faults of the set-up, this need not stop the pages of a batch."""


class InputError(ImgfilterError):
    """One input cannot be processed. In a batch it becomes an error record, and the rest go on.

    `cause` is a short fixed phrase such as "time-out" or "HTTP 404", by which summaries count errors.
    """

    def __init__(self, source: str, cause: str, detail: str = "") -> None:
        super().__init__(source, cause, detail)
        self.source, self.cause, self.detail = source, cause, detail

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.source, self.cause, self.detail)))
