"""Reviewing labels in a browser: the explorer's page, and the same view as a read-only report."""

from pgm_pages.views.explorer.report import write_report

__all__ = ["write_report"]
