"""Small files in each library format, made for these tests."""

import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pypdf
import pypdfium2
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

CASES = Path(__file__).with_name("cases")
OUTLINE = pd.DataFrame(
    [
        ("book", 1, "To <you> & yours", "preface", 1, 1, 0.9),
        ("book", 1, "Part Ⅰ", "body", 2, 6, 0.9),
        ("book", 2, "Tides", "body", 2, 3, 0.9),
        ("book", 2, "Winds", "body", 4, 5, 0.9),
    ],
    columns=["document", "level", "title", "label", "first_page", "last_page", "probability"],
)


def results(labels):
    pages = range(1, len(labels) + 1)
    return pd.DataFrame({"document": "book", "page": pages, "label": list(labels)})


def starts(pages):
    rows = pages[pages["start"]]
    return list(zip(*(cells(rows, name) for name in ("page", "level", "title")), strict=True))


def bookmarks(path):
    with closing(pypdfium2.PdfDocument(path)) as document:
        return [
            (mark.level + 1, mark.get_title(), mark.get_dest().get_index() + 1)
            for mark in document.get_toc()
        ]


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def save_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def cells(table, name="label"):
    return table[name].to_numpy(object, na_value=None).tolist()


def alto(*lines, namespace=""):
    """Each line is words, or ready-made elements."""
    strings = [
        line if "<" in line else "<SP/>".join(f'<String CONTENT="{w}"/>' for w in line.split())
        for line in lines
    ]
    block = "".join(f"<TextLine>{line}</TextLine>" for line in strings)
    return (
        f'<alto xmlns="{namespace}"><Layout><Page ID="P1"><PrintSpace><TextBlock>{block}'
        "</TextBlock></PrintSpace></Page></Layout></alto>"
    )


def hocr(*pages):
    body = "".join(
        f"<div class='ocr_page'><span class='ocr_line'>{text}</span></div>" for text in pages
    )
    return f"<html><body>{body}</body></html>"


def djvu(*words):
    page = "<OBJECT><HIDDENTEXT><LINE><WORD>{}</WORD></LINE></HIDDENTEXT></OBJECT>"
    return f"<DjVuXML><BODY>{''.join(map(page.format, words))}</BODY></DjVuXML>"


def tei(text):
    return (
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><p>Catalogue</p></teiHeader>'
        f"<text>{text}</text></TEI>"
    )


def mets(hrefs, logical="", links=(), first=1):
    numbered = list(enumerate(hrefs, first))
    files = "".join(
        f'<file ID="F{n}"><FLocat LOCTYPE="URL" xlink:href="{href}"/></file>'
        for n, href in numbered
    )
    pages = "".join(
        f'<div ID="P{n}" TYPE="page" ORDER="{n}" ORDERLABEL="{"i" * max(n - 2, 0)}">'
        f'<fptr FILEID="F{n}"/></div>'
        for n, _ in reversed(numbered)
    )
    work = f'<structMap TYPE="LOGICAL"><div ID="L" TYPE="monograph">{logical}</div></structMap>'
    linked = "".join(f'<smLink xlink:from="{a}" xlink:to="{b}"/>' for a, b in links)
    return (
        '<mets xmlns="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink">'
        f'<!-- kept --><fileSec><fileGrp USE="TEXT">{files}</fileGrp></fileSec>'
        f'{work if logical else ""}<structMap TYPE="PHYSICAL">'
        f'<div ID="P" TYPE="physSequence">{pages}</div></structMap>'
        f"{f'<structLink>{linked}</structLink>' if links else ''}</mets>"
    )


def save_package(folder, pages=4, **settings):
    for number in range(1, pages + 1):
        save(folder / "alto" / f"{number}.xml", alto(f"word{number}"))
    hrefs = [f"alto/{number}.xml" for number in range(1, pages + 1)]
    return save(folder / "mets.xml", mets(hrefs, **settings))


def save_pdf(path, texts, bookmark=None):
    def dictionary(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    font = dictionary(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    writer = pypdf.PdfWriter()
    for text in texts:
        page = writer.add_blank_page(200, 200)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
        content = DecodedStreamObject()
        lines = " ".join(f"({line}) '" for line in text.splitlines())
        content.set_data(f"BT /F 12 Tf 14 TL 10 180 Td {lines} ET".encode())
        page.replace_contents(content)
    if bookmark:
        writer.add_outline_item(title=bookmark, page_number=0)
    writer.write(path)
    return path
