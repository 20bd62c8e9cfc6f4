"""Label the pages of scanned books and rank library subjects with graphical models."""

import lazy_loader

__version__ = "0.2.0"

# The names are in `__init__.pyi`. Each is imported on first use, so `--help` waits for nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
