"""Pictures of models and of what they believe.

Each function returns a `Picture`: it shows itself in a notebook and saves as SVG, PNG or PDF. None
is wider than 900 pixels or has text under 11, and none needs a system Graphviz.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
