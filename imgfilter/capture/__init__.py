"""Whatever a source gives, opened as one kind of thing: a `Capture`."""

from imgfilter.capture.base import Capture
from imgfilter.capture.opener import Opened, Opener

__all__ = ["Capture", "Opened", "Opener"]
