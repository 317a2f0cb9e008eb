"""Keep what matters on a web page: its pictures and its text."""

import lazy_loader

# The names in __init__.pyi load on first use, so that importing the package costs neither numba nor a browser driver.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("Classifier")  # which needs an extra
