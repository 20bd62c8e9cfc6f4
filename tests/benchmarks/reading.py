"""What `read_pages` costs, as a multiple of only parsing the same files.

Times are CPU times, the best of several runs that
alternate between the two sides. Where the samples have only single pages of a format, a folder of
copies stands in for a volume.
"""

import shutil
import tempfile
import time
from pathlib import Path

import pypdfium2
from lxml import etree

from pgm_pages import read_pages
from tests.corpora import DATA

SAMPLES = DATA / "formats"
RUNS = 15
COPIES = 100


def parse_xml(files):
    for file in files:
        etree.parse(file)


def extract_pdf(files):
    for file in files:
        for page in pypdfium2.PdfDocument(file):
            page.get_textpage().get_text_range()


def volume_of_copies(sample, scratch):
    folder = scratch / Path(sample).stem
    folder.mkdir()
    for number in range(COPIES):
        shutil.copyfile(SAMPLES / sample, folder / f"{number:04}.xml")
    return folder


def cases(scratch):
    """Each case's name, its input, and the pattern of the files that are parsed."""
    yield "ALTO, 100 pages", volume_of_copies("alto/v2_abbyy_mannheim.alto", scratch), "*"
    yield "ALTO, one page", SAMPLES / "alto/v1_rero_1845.xml", None
    yield "PAGE, 100 pages", volume_of_copies("page/reading_order_2018.xml", scratch), "*"
    yield "PAGE, lines only, 100 pages", volume_of_copies("page/larex_indexed.xml", scratch), "*"
    yield "hOCR, 33 pages", SAMPLES / "hocr/tesseract_33pages_1579.hocr", None
    djvu = volume_of_copies("ia/bhl_djvutoxml_pages/16002437.xml", scratch)
    yield "DjVu XML, 100 pages", djvu, "*"
    for name in ("kitodo_dresden_1801", "goobi_goettingen_1898", "docworks_bnf_1821"):
        yield f"METS and ALTO, {name.partition('_')[0]}", SAMPLES / "mets" / name, "*.xml"
    yield "METS alone, 640 pages", SAMPLES / "hathitrust/79279237.mets.xml", None
    yield "TEI, prose", SAMPLES / "tei/K104420.000.xml", None
    yield "TEI, verse", SAMPLES / "tei/K041605.000.xml", None
    yield "PDF, 5 pages", SAMPLES / "pdf/text_layer_rero_1845.pdf", None


def milliseconds(work, argument):
    start = time.process_time()
    work(argument)
    return 1000 * (time.process_time() - start)


def ratios():
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, path, pattern in cases(Path(scratch)):
            files = sorted(path.rglob(pattern)) if pattern else [path]
            bare = extract_pdf if path.suffix == ".pdf" else parse_xml
            runs = [
                (milliseconds(bare, files), milliseconds(read_pages, path)) for _ in range(RUNS)
            ]
            theirs, ours = map(min, zip(*runs, strict=True))
            rows.append({"input": name, "bare_ms": theirs, "ms": ours, "ratio": ours / theirs})
    return rows
