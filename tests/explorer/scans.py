"""Pages of text as a PDF with a text layer, which stands in for a scan."""

from textwrap import wrap

from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure


def write_pdf(texts, path, width=34, lines=18):
    with rc_context({"pdf.fonttype": 42, "text.parse_math": False}), PdfPages(path) as pdf:
        for text in texts:
            page = Figure(figsize=(4, 5.6), facecolor="#f3ecd9")
            rows = [row for line in text.splitlines() for row in wrap(line, width)]
            for at, row in enumerate(rows[:lines]):
                place = (0.5, "center", "bold") if row.isupper() else (0.1, "left", "normal")
                style = {"family": "serif", "size": 400 / width, "color": "#30281c"}
                page.text(
                    place[0], 0.9 - 0.84 * at / lines, row, ha=place[1], weight=place[2], **style
                )
            pdf.savefig(page)
