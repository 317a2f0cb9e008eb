"""The output folder."""

import lazy_loader

# A search needs a small part of this package, and would wait for the rest.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
