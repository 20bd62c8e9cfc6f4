"""Volumes in libraries' formats, made from texts."""

from xml.sax.saxutils import quoteattr

from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject


def write_text(path, texts):
    path.write_text("".join(f"{text}\f" for text in texts), "utf-8")


def write_pdf(path, texts):
    writer = PdfWriter()
    font = _named(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    for text in texts:
        page = writer.add_blank_page(595, 842)
        page[NameObject("/Resources")] = _named(Font=_named(F=font))
        lines = (f"<{line.encode('ascii', 'ignore').hex()}> '" for line in text.splitlines())
        content = StreamObject()
        content.set_data(f"BT /F 8 Tf 10 TL 30 820 Td {' '.join(lines)} ET".encode())
        page.replace_contents(content.flate_encode())
    writer.write(path)


def write_mets(folder, texts):
    """A METS file and an ALTO file for each page."""
    (folder / "alto").mkdir(parents=True)
    files, pages = [], []
    for number, text in enumerate(texts, 1):
        (folder / "alto" / f"{number:05}.xml").write_text(_alto(text), "utf-8")
        files.append(
            f'<file ID="f{number}" MIMETYPE="text/xml">'
            f'<FLocat LOCTYPE="URL" xlink:href="alto/{number:05}.xml"/></file>'
        )
        pages.append(
            f'<div ID="p{number}" TYPE="page" ORDER="{number}" ORDERLABEL="{number + 100}">'
            f'<fptr FILEID="f{number}"/></div>'
        )
    (folder / "mets.xml").write_text(
        '<mets xmlns="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink">'
        f'<fileSec><fileGrp USE="FULLTEXT">{"".join(files)}</fileGrp></fileSec>'
        '<structMap TYPE="PHYSICAL"><div ID="all" TYPE="physSequence">'
        f"{''.join(pages)}</div></structMap></mets>",
        "utf-8",
    )


def _alto(text):
    lines = (
        "".join(
            f'<String HPOS="{90 * x}" VPOS="{40 * y}" WIDTH="80" HEIGHT="30" '
            f"CONTENT={quoteattr(word)}/><SP/>"
            for x, word in enumerate(line.split())
        )
        for y, line in enumerate(text.splitlines())
    )
    return (
        '<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Layout><Page><PrintSpace>'
        f"<TextBlock>{''.join(f'<TextLine>{line}</TextLine>' for line in lines)}</TextBlock>"
        "</PrintSpace></Page></Layout></alto>"
    )


def _named(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{name}"): NameObject(value) if isinstance(value, str) else value
            for name, value in entries.items()
        }
    )
