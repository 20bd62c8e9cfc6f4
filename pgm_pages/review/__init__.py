"""A reviewer's corrections, as a table that any later run accepts, and a sheet to collect them."""

from pgm_pages.formats.corrections import read_corrections
from pgm_pages.review.saving import CorrectionsFile
from pgm_pages.review.sheet import review_sheet, write_sheet

__all__ = ["CorrectionsFile", "read_corrections", "review_sheet", "write_sheet"]
