import json
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import pgm_pages as pp
from pgm_pages._base.atomic import writing
from pgm_pages._base.storage import FORMAT_VERSION
from tests.models import labelled, umbrella

SAVED = sorted(Path(__file__).parent.glob("saved/*/*.pgmp"))
AWKWARD = ["title page", "a,b", "a-b", "a_b", "café", "table", "start", "end", "NA"]


def reloaded(model, folder):
    model.save(folder / "m.pgmp")
    return pp.load(folder / "m.pgmp")


def test_a_model_comes_back_whole(any_model, demo_issue, tmp_path):
    loaded = reloaded(any_model, tmp_path)
    assert loaded.get_params() == any_model.get_params()
    assert loaded.choices_ == any_model.choices_
    pd.testing.assert_frame_equal(
        loaded.predict_proba(demo_issue), any_model.predict_proba(demo_issue)
    )
    loaded.save(tmp_path / "again.pgmp")
    assert (tmp_path / "again.pgmp").read_bytes() == (tmp_path / "m.pgmp").read_bytes()


@pytest.mark.parametrize("make", [pp.PageClassifier, pp.PageClassifier.classic])
@pytest.mark.parametrize("labels", [AWKWARD, [1, 2], [1, None, 2]])
def test_names_keep_their_types(make, labels, tmp_path):
    loaded = reloaded(make().fit(labelled(labels)), tmp_path)
    expected = sorted(label for label in labels if label is not None)
    assert list(map(repr, loaded.classes_.tolist())) == list(map(repr, expected))
    assert len(loaded.grammar_.graph) == len(expected) + 2


def test_an_experts_graph_is_still_a_setting(tmp_path):
    graph = nx.DiGraph([(pp.START, "a"), ("a", "b"), ("b", pp.END)])
    loaded = reloaded(pp.PageClassifier.classic(grammar=graph).fit(labelled("ab")), tmp_path)
    assert set(clone(loaded).fit(labelled("ab")).grammar_.graph.edges) == set(graph.edges)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name} {path.stem}")
def test_models_of_every_released_format_give_their_old_answers(path):
    answers = json.loads(path.with_name("answers.json").read_text())
    beliefs = pp.load(path).predict_proba(answers["texts"])
    pd.testing.assert_frame_equal(
        beliefs, pd.DataFrame(answers[path.stem]), check_names=False, atol=1e-5
    )


def test_the_current_format_has_saved_models():
    assert f"format-{FORMAT_VERSION}" in {path.parent.name for path in SAVED}


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_newer_foreign_and_truncated_files_are_explained(tmp_path):
    path = tmp_path / "m.pgmp"
    umbrella().save(path)
    whole = path.read_bytes()

    def from_the_future(members):
        members["model.json"] = json.dumps(json.loads(members["model.json"]) | {"version": 99})

    with pytest.raises(pp.ModelFileError, match="newer"):
        pp.load(rewritten(path, from_the_future))
    for content in (b"", whole[: len(whole) // 2], b"\x80\x04pickle"):
        path.write_bytes(content)
        with pytest.raises(pp.ModelFileError, match=r"m\.pgmp is not a pgm-pages model"):
            pp.load(path)
    with pytest.raises(pp.ModelFileError, match="bundled models are"):
        pp.load(tmp_path / "absent")


def test_a_mangled_model_is_refused_or_still_works(any_model, demo_issue, tmp_path):
    random = np.random.default_rng(0)

    def mangle(members):
        a, b = random.choice(list(members), 2)
        content = bytearray(members[a])
        content[random.integers(min(len(content), 1500))] = random.choice(list(b'0179"[x-'))
        members[a] = bytes(content) if random.random() < 0.5 else members[b]

    refused = 0
    for _ in range(60):
        any_model.save(tmp_path / "m.pgmp")
        try:
            loaded = pp.load(rewritten(tmp_path / "m.pgmp", mangle))
        except pp.ModelFileError:
            refused += 1
        else:
            assert np.isfinite(loaded.predict_proba(demo_issue, complete=False)).all(axis=None)
    assert refused > 20


def test_a_failed_write_loses_nothing(tmp_path):
    target = tmp_path / "labels.csv"
    target.write_text("old")

    def fill_the_disk():
        with writing(target) as draft:
            draft.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(pp.OutputError, match="No space"):
        fill_the_disk()
    with pytest.raises(pp.OutputError, match="is an input"), writing(target, inputs=[target]):
        pass
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
