"""Plain text, whose pages are separated by form feeds."""

from pgm_pages.formats.files import File
from pgm_pages.formats.parsed import Page, ParsedVolume, rejoin, without_page_breaks


def read(source: File) -> ParsedVolume:
    pages = read_pages(source)
    if len(pages) == 1 and not pages[0].text:
        return ParsedVolume(pages, unfit=f"{source} is empty")
    advice = "give its PDF, its _djvu.xml, a file for each page, or a form feed between pages"
    return ParsedVolume(pages, unfit=without_page_breaks(source, pages, advice))


def read_pages(source: File) -> list[Page]:
    texts = source.text().split("\f")
    if len(texts) > 1 and not texts[-1].strip():  # pdftotext and Tesseract end every page with one
        texts.pop()
    return [Page(rejoin("\n".join(map(str.rstrip, text.strip().split("\n"))))) for text in texts]
