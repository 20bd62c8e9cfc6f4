"""Reviewing labels: a workspace, corrections that any later run accepts, and sheets."""

from pgm_pages.formats.corrections import read_corrections
from pgm_pages.review.results import Result
from pgm_pages.review.saving import CorrectionsFile
from pgm_pages.review.sheet import review_sheet, write_sheet
from pgm_pages.review.workspace import Failure, Workspace

__all__ = [
    "CorrectionsFile",
    "Failure",
    "Result",
    "Workspace",
    "read_corrections",
    "review_sheet",
    "write_sheet",
]
