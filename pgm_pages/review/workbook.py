"""Making a review sheet pleasant to fill in."""

from collections.abc import Mapping, Sequence
from typing import IO

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from pgm_pages.documents.labels import Category

_ROW_POINTS = 48
_HELP = (
    "Choose the page's label, even where the suggestion is right. "
    "Leave the cell empty if you have not checked the page."
)


def format_workbook(
    plain: IO[bytes], widths: Mapping[str, int], categories: Sequence[Category]
) -> openpyxl.Workbook:
    """A written table with widths, a filter, and a list of categories in each `label` cell."""
    book = openpyxl.load_workbook(plain)
    sheet, choices = book.worksheets[0], book.create_sheet("categories")
    sheet.title = "review"
    sheet.auto_filter.ref = sheet.dimensions
    for row, category in enumerate(categories, 1):
        choices.cell(row, 1, ILLEGAL_CHARACTERS_RE.sub("", str(category))).data_type = "s"
    choices.column_dimensions["A"].width = widths["label"]
    choice = DataValidation(
        "list",
        f"categories!$A$1:$A${len(categories)}",
        allow_blank=True,
        showInputMessage=True,
        prompt=_HELP,
    )
    sheet.add_data_validation(choice)
    wrapped, plain_top = Alignment("left", "top", wrap_text=True), Alignment("left", "top")
    highlight, faint = PatternFill("solid", fgColor="FFF6D5"), Font("Calibri", 11, color="888888")
    rule = Border(bottom=Side("thin", color="DDDDDD"))
    for row in range(2, sheet.max_row + 1):
        sheet.row_dimensions[row].height = _ROW_POINTS
    for header, *cells in sheet.iter_cols():
        name = str(header.value)
        letter = get_column_letter(header.column or 1)
        header.font = Font("Calibri", 11, bold=True)
        sheet.column_dimensions[letter].width = widths.get(name, 16)
        for cell in cells:
            cell.border = rule
            cell.alignment = wrapped if name == "snippet" else plain_top
            if name == "label":
                # As text, so that a typed 01 or 3-4 is not made a number or a date.
                cell.fill, cell.number_format = highlight, "@"
            elif name == "fingerprint":
                cell.font = faint
        if name == "label" and cells:
            choice.add(f"{letter}2:{letter}{len(cells) + 1}")
    return book
