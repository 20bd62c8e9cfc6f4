"""The examples run, and the lessons' prose and solutions are true of what they compute."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[1] / "examples"

# Each is evaluated after its lesson's last cell.
CLAIMS = {
    "1_naive_bayes_to_network": [
        "june.index[guesses != june['label']].tolist() == [5, 9]",
        "post.path.tolist() == june['label'].tolist()",
        "(by_pgmpy - post.marginals.loc[5]).abs().max() < 1e-9",
        "abs(accuracy.loc[5, 'isolated'] - 0.7) < 0.02 and accuracy.loc[5, 'in context'] > 0.9",
        "accuracy.loc[50, 'isolated'] > 0.99",
    ],
    "2_grammars": [
        "before.isolated.loc[7].idxmax() == 'garden' != before.path[7]",
        "after.path.tolist() == july['label'].tolist()",
        "len(missionary.grammar_.states) == 21",
    ],
    "3_belief_propagation": [
        "np.allclose(smoothed, week.marginals)",
        "(post.path[6], post.path[7]) == ('garden', 'garden')",
        "post.marginals.loc[7].idxmax() == 'story'",
        "np.allclose(by_pgmpy.marginals, post.marginals) and by_pgmpy.path.equals(post.path)",
    ],
    "4_partial_labels": [
        "partial['label'].count() == 10",
        "(before.path != after.path).sum() > 1",
        "pd.Series(model.history_).is_monotonic_increasing",
        "accuracy.iloc[0] + 0.2 < accuracy.iloc[1] > accuracy.iloc[2] - 0.03",
    ],
    "5_category_network": [
        "ranker.predict(text).item() == ranking['category'].iloc[0] == 'QB'",
        "np.isclose(by_pgmpy, terms['log_probability'].sum())",
        "lcc.log_likelihood([abstract, 'bread'])['QB'].argmax() == 1",
    ],
    "6_casino_and_em": [
        "abs(post.isolated['loaded'].max() - 0.6) < 0.01",
        "learned.converged_ and abs(learned.emissions_.loc['loaded', '6'] - 0.5) < 0.05",
        "2 * learned.history_[1] > learned.history_[0] + learned.history_[-1]",
        "learned.parameter_history_['emissions']['loaded']['6'][1] < 0.4",
        "stuck.emissions_.diff().abs().max(axis=None) < 1e-9",
        "abs(blind.emissions_['6'].max() - 0.5) < 0.05",
        "(seasons.means_['value'] - [5, 15]).abs().max() < 0.5",
    ],
    "7_naive_bayes_to_crf": [
        "errors['the default'] < errors['HMM'] > errors['and headings']",
        "crf.weights_.loc['page'].loc['naive Bayes'].mean() < 1",
        "post.path[5] == 'harbour' and odds['no heading'] > 0",
    ],
    "8_your_own_source": [
        "np.isclose(post.explain(8).query('source == \"dialogue\"')['log_odds'].sum(), 3)",
        "alone.score(june) > 0.8",
        "weights.loc['noise'].max() < weights.loc['first word'].min() / 2",
        "accuracy['weights of 1'] < accuracy['learned']",
    ],
    "9_observing_and_intervening": [
        "seen.round(2).tolist() == [0.58, 0.7, 1, 0.7, 0.58]",
        "made.round(2).tolist() == [0.5, 0.5, 1, 0.7, 0.58]",
        "wet[3] > 0.8 and (hosed.round(9) == 0.5).all()",
    ],
}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One kernel for all the lessons, so that pgmpy is imported once."""
    manager = KernelManager()
    manager.start_kernel(cwd=tmp_path_factory.mktemp("lessons"))
    yield manager
    manager.shutdown_kernel(now=True)


def lesson(name):
    return nbformat.read(EXAMPLES / f"{name}.ipynb", as_version=4)


def test_every_lesson_is_checked():
    assert sorted(path.stem for path in EXAMPLES.glob("*.ipynb")) == list(CLAIMS)


@pytest.mark.parametrize("name", CLAIMS)
def test_a_lesson_is_stored_without_outputs_and_ends_in_two_exercises(name):
    cells = lesson(name).cells
    assert not any(cell.get("outputs") for cell in cells)
    exercises = cells[-1].source.partition("## Exercises")[2]
    assert re.findall(r"^(\d)\. ", exercises, re.MULTILINE) == ["1", "2"]


@pytest.mark.parametrize("name", CLAIMS)
def test_a_lesson_runs_draws_and_tells_the_truth(name, kernel):
    notebook, code = lesson(name), nbformat.v4.new_code_cell
    claims = [code(f"assert {claim}") for claim in CLAIMS[name]]
    solutions = f"%run -i '{EXAMPLES / 'solutions' / name}.py'"
    notebook.cells = [code("%reset -f"), *notebook.cells, *claims, code(solutions)]
    client = NotebookClient(notebook, km=kernel, timeout=600)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/svg+xml" in output.get("data", {}) for output in outputs)
    assert not [output.text for output in outputs if output.get("name") == "stderr"]


def test_the_papers_experiments_run_and_context_helps(shared_data, tmp_path, monkeypatch):
    monkeypatch.setenv("PGM_PAGES_DATA", str(shared_data))
    command = [sys.executable, EXAMPLES / "page_sequences.py", "-o", tmp_path, "--draws", "1"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    isolated, sequential = map(float, re.search(r"^all +914 +(\S+) +(\S+)", printed, re.M).groups())
    assert isolated >= 67.9
    assert sequential >= 73.9
    assert len(list(tmp_path.glob("paper-*.png"))) == 4
