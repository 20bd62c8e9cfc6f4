import subprocess
import sys
from itertools import combinations

import matplotlib
import numpy as np
import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageColor

import pgm_pages as pp
from pgm_pages import views
from pgm_pages.views.text_metrics import distinct_names, text_width
from tests.views.awkward import HOSTILE, fitted, umbrella
from tests.views.measuring import root, texts

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def test_each_format_holds_the_picture(tmp_path):
    picture = views.grammar(fitted(HOSTILE)[0])
    # A user's own style must not reach the picture.
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight"}):
        for name in ("g.svg", "g.PNG", "g.pdf", "g.dot"):
            picture.save(tmp_path / name)
    assert (tmp_path / "g.svg").read_text(encoding="utf-8") == picture._repr_svg_()
    assert (tmp_path / "g.dot").read_text(encoding="utf-8") == picture.dot
    with Image.open(tmp_path / "g.PNG") as image:
        assert image.width == pytest.approx(2 * float(root(picture).get("width")), abs=1)
        painted = {colour for _, colour in image.convert("RGB").getcolors(10**6)}
    assert set(map(ImageColor.getrgb, views.colours(HOSTILE).values())) <= painted
    printed = pypdf.PdfReader(tmp_path / "g.pdf").pages[0].extract_text()
    for label in ("<b>bold</b>", "$x$", "back\\slash\\", "a&amp;b"):
        assert label in texts(picture)
        assert label in printed


@pytest.mark.parametrize("name", ["map.jpg", "map", "map.dot", "missing/map.svg"])
def test_a_bad_name_writes_nothing(name, tmp_path):
    with pytest.raises(pp.OutputError, match="cannot write"):
        views.posterior_map(umbrella().posterior(["wet"])).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_importing_views_loads_no_library():
    probe = "import sys, pgm_pages.views; print({'numpy', 'matplotlib'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"


def test_no_system_graphviz_is_needed(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert {"START", "a", "b"} <= set(texts(views.grammar(umbrella())))


@pytest.mark.parametrize("vision", VISION)
@pytest.mark.parametrize(("categories", "distance"), [(16, 15), (20, 12)])
def test_colours_stay_apart_for_colour_blind_readers(vision, categories, distance):
    rgb = np.array([*map(ImageColor.getrgb, views.colours(range(categories)).values())]) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    seen = (linear @ np.transpose(VISION[vision])).clip(0, 1)
    x, y, z = np.cbrt(seen @ TO_XYZ.T / TO_XYZ.sum(axis=1)).T
    lab = np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])
    assert min(np.linalg.norm(a - b) for a, b in combinations(lab, 2)) > distance


def test_colours_ignore_order_and_never_repeat():
    assert views.colours(["b", 1, "a", "b"]) == views.colours([1, "a", "b"])
    assert len(set(views.colours(range(500)).values())) == 500


@given(st.lists(st.text("aW 1\n", max_size=40) | st.integers(0, 11), unique=True))
def test_labels_fit_and_are_distinct(names):
    labels = distinct_names(names, 80).values()
    assert len(set(labels)) == len(names)
    assert all(text_width(label) <= 80.001 for label in labels)
