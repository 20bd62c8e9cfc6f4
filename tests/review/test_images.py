import io
import zipfile

import numpy as np
import pytest
from PIL import Image

import pgm_pages as pp
from pgm_pages.documents.table import Documents
from pgm_pages.formats import find_volumes
from pgm_pages.review.images import PageImages
from tests.explorer.scans import write_pdf

ALTO = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v3#"><Description>
<sourceImageInformation><fileName>{}</fileName></sourceImageInformation></Description><Layout><Page>
<PrintSpace><TextBlock><TextLine><String CONTENT="word"/></TextLine></TextBlock></PrintSpace></Page>
</Layout></alto>"""
PAGE = """<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">
<Page imageFilename="{}"><TextRegion id="r"><TextEquiv><Unicode>word</Unicode></TextEquiv>
</TextRegion></Page></PcGts>"""
HOCR_PAGE = """<div class="ocr_page" title='image "{}"; bbox 0 0 9 9'>
<span class="ocr_line">word</span></div>"""
HOCR = f"<html><body>{HOCR_PAGE}</body></html>"
METS = """<mets xmlns="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink">
<fileSec><fileGrp USE="FULLTEXT">
<file ID="t1"><FLocat xlink:href="txt/1.txt"/></file>
<file ID="t2"><FLocat xlink:href="txt/2.txt"/></file></fileGrp><fileGrp USE="DEFAULT">
<file ID="i1" MIMETYPE="image/png"><FLocat xlink:href="scans/b%201.png"/></file>
<file ID="i2" MIMETYPE="image/png"><FLocat xlink:href="https://example.org/x/a.png"/></file>
</fileGrp></fileSec><structMap TYPE="PHYSICAL"><div TYPE="physSequence">
<div ID="p2" TYPE="page" ORDER="2"><fptr FILEID="t2"/><fptr FILEID="i2"/></div>
<div ID="p1" TYPE="page" ORDER="1"><fptr FILEID="t1"/><fptr FILEID="i1"/></div>
</div></structMap></mets>"""


def shades(root, files, given="."):
    """Write texts, and images of one shade of grey; give the shade shown for each page."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (root / name).write_text(content)
        else:
            Image.new("L", (30, 40), content).save(root / name)
    volume = next(find_volumes(root / given))
    pages = Documents.of(next(volume.tables()))
    images, shown = PageImages(volume, pages, [(root / given).resolve()]), []
    for position in range(len(pages)):
        try:
            shown.append(Image.open(io.BytesIO(images.jpeg(position, 20))).getpixel((0, 0)))
        except pp.InputError:
            shown.append(None)
    return shown


@pytest.mark.parametrize(
    "images", ["v/{}.png", "v/{}.TIF", "v/{}.jp2", "v/images/{}.png", "v_jpg/{}.jpg"]
)
def test_an_image_beside_a_text(tmp_path, images):
    texts = {f"v/{page}.txt": "word" for page in (1, 2, 3)}
    files = texts | {images.format(1): 40, images.format(3): 80}
    assert shades(tmp_path, files) == [40, None, 80]


@pytest.mark.parametrize("text", [ALTO, PAGE, HOCR], ids=["alto", "page", "hocr"])
def test_the_image_that_a_page_names(tmp_path, text):
    files = {
        "ocr/1.xml": text.format("../scans/b.png"),
        "ocr/2.xml": text.format("C:\\work\\a.tif"),
        "scans/b.png": 40,
        "img/a.png": 80,
    }
    assert shades(tmp_path, files) == [40, 80]


def test_one_file_that_names_several(tmp_path):
    pages = "".join(map(HOCR_PAGE.format, ["b.png", "a.png"]))
    files = {"book.hocr": f"<html><body>{pages}</body></html>", "a.png": 80, "b.png": 40}
    assert shades(tmp_path, files) == [40, 80]


def test_the_images_of_a_mets_file_on_disk_and_in_a_zip(tmp_path):
    files = {"mets.xml": METS, "txt/1.txt": "a", "txt/2.txt": "b"}
    files |= {"scans/b 1.png": 40, "DEFAULT/a.png": 80}
    assert shades(tmp_path / "v", files) == [40, 80]
    (tmp_path / "zipped").mkdir()
    with zipfile.ZipFile(tmp_path / "zipped" / "v.zip", "w") as archive:
        for name in files:
            archive.write(tmp_path / "v" / name, name)
    assert shades(tmp_path / "zipped", {}) == [40, 80]


def test_nothing_outside_the_input_is_shown(tmp_path):
    files = {
        "v/1.xml": ALTO.format("../v2/private.png"),
        "v/2.xml": ALTO.format(tmp_path / "v2" / "private.png"),
        "v/3.xml": ALTO.format("link.png"),
        "v2/private.png": 40,
    }
    (tmp_path / "v").mkdir()
    (tmp_path / "v" / "link.png").symlink_to(tmp_path / "v2" / "private.png")
    assert shades(tmp_path, files, "v") == [None] * 3


def test_neither_another_volumes_image_nor_a_file_that_is_none(tmp_path):
    files = {"a/1.txt": "word", "a/2.txt": "word", "b_images/1.png": 40, "a/2.png": "a note"}
    assert shades(tmp_path, files) == [None, None]


def test_sixteen_bits_are_not_clipped(tmp_path):
    Image.fromarray(np.full((40, 30), 80 * 256, np.uint16)).save(tmp_path / "1.tif")
    assert shades(tmp_path, {"1.txt": "word", "2.txt": "word"}) == [80, None]


def test_the_pages_of_a_pdf(tmp_path):
    write_pdf(["word", "many words " * 40], tmp_path / "book.pdf")
    volume = next(find_volumes(tmp_path))
    images = PageImages(volume, Documents.of(next(volume.tables())), [])
    light, dark = (Image.open(io.BytesIO(images.jpeg(page, 280))) for page in (0, 1))
    assert light.size == (200, 280)
    assert np.mean(light) > np.mean(dark) + 5
