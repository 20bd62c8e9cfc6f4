import json

import pytest

from pgm_pages.formats import write_results
from tests.formats.samples import CASES, OUTLINE, results, save

TREE = [("To <you> & yours", []), ("Part Ⅰ", [("Tides", []), ("Winds", [])])]


def default_tree(manifest):
    """What manifesto.js shows: the first range hinted `top`, or else every range."""
    ranges = manifest["structures"]
    by_id = {found.get("@id"): found for found in ranges}

    def parts(parent):
        inner = parent.get("items") or parent.get("members") or parent.get("ranges", [])
        inner = [by_id[part] if isinstance(part, str) else part for part in inner]
        return [
            (part["label"] if "@id" in part else part["label"]["none"][0], parts(part))
            for part in inner
            if "Range" in part.get("@type", part.get("type"))
        ]

    return parts(next((r for r in ranges if r.get("viewingHint") == "top"), {"ranges": ranges}))


@pytest.fixture
def write(tmp_path):
    def write(manifest, table, **settings):
        source = save(tmp_path / "m.json", json.dumps(manifest))
        write_results(table, tmp_path / "copy.json", into=source, **settings)
        return json.loads((tmp_path / "copy.json").read_bytes())

    return write


@pytest.mark.parametrize("top", [None, "ranges", "members"])
def test_viewers_show_the_librarys_ranges_and_the_new_ones(write, top):
    manifest = json.loads((CASES / "iiif2-contents-hidden" / "manifest.json").read_bytes())
    own = manifest["structures"]
    if top:
        parts = own[:] if top == "members" else [found["@id"] for found in own]
        own.append({"@id": "top", "@type": "sc:Range", "viewingHint": "top", top: parts})
    copy = write(write(manifest, results("xyz")), results("abb"))
    assert default_tree(copy) == [
        ("Dedication to the Queen", []),
        ("Of spring tides", []),
        ("Page labels", [("A", []), ("B", [])]),
    ]
    assert default_tree(write(copy, results("aaa"), replace=True)) == [("A", [])]


def test_version_2_takes_an_outline_and_numbers(write):
    canvases = [{"@id": f"c{n}", "label": label} for n, label in enumerate(["x", *"-----"], 1)]
    manifest = {"@id": "m", "@type": "sc:Manifest", "sequences": [{"canvases": canvases}]}
    copy = write(
        manifest, results("abcdef").assign(printed_page=[1, 2, None, 4, 5, 6]), outline=OUTLINE
    )
    assert default_tree(copy) == TREE
    assert copy["structures"][-1]["canvases"] == ["c4", "c5"]
    assert [canvas["label"] for canvas in copy["sequences"][0]["canvases"]] == list("x2-456")


def test_version_3_takes_an_outline_and_numbers(write):
    canvases = [{"id": f"c{n}", "type": "Canvas"} for n in range(1, 7)]
    canvases[0]["label"] = {"en": ["Cover"]}
    manifest = {"id": "m", "type": "Manifest", "items": canvases}
    copy = write(manifest, results("abcdef").assign(printed_page="7"), outline=OUTLINE)
    assert default_tree(copy) == [("Contents", TREE)]
    _, winds, last = copy["structures"][0]["items"][1]["items"]
    assert [canvas["id"] for canvas in [*winds["items"], last]] == ["c4", "c5", "c6"]
    assert [canvas["label"] for canvas in copy["items"][:2]] == [{"en": ["Cover"]}, {"none": ["7"]}]
