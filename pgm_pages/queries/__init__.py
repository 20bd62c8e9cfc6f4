"""Questions about one document: its posterior, and the reasons behind it."""

from pgm_pages.queries.posterior import Posterior

__all__ = ["Posterior"]
