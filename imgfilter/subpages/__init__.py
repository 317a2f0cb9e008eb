"""A captured page -> phone-sized sub-pages."""

import lazy_loader

# Splitting loads numba, which can be done while the browser starts.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
