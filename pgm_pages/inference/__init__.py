"""Sum-product and max-product on a hidden chain, over plain arrays. Nothing here knows of words.

Shapes are named T (pages), S (states) and K (categories).
"""

from pgm_pages.inference.chain import Chain, Evidence
from pgm_pages.inference.trellis import Expectations, NoPathError, Path, Trellis

__all__ = ["Chain", "Evidence", "Expectations", "NoPathError", "Path", "Trellis"]
