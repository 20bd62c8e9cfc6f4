"""Reviewing labels in a browser: the explorer, and the same view as a read-only report."""

from pgm_pages.views.explorer.report import write_report
from pgm_pages.views.explorer.shelf import Shelf

__all__ = ["Shelf", "write_report"]
