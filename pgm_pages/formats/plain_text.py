"""Plain text, whose pages are separated by form feeds."""

from pgm_pages.formats.scans import Page, Scan, rejoin, without_page_breaks
from pgm_pages.formats.sources import Source


def read(source: Source) -> Scan:
    pages = read_pages(source)
    if len(pages) == 1 and not pages[0].text:
        return Scan(pages, unfit=f"{source} is empty")
    advice = "give its PDF, its _djvu.xml, a file for each page, or a form feed between pages"
    return Scan(pages, unfit=without_page_breaks(source, pages, advice))


def read_pages(source: Source) -> list[Page]:
    texts = source.text().split("\f")
    if len(texts) > 1 and not texts[-1].strip():  # pdftotext and Tesseract end every page with one
        texts.pop()
    return [Page(rejoin("\n".join(map(str.rstrip, text.strip().split("\n"))))) for text in texts]
