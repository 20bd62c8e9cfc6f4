import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_one_command_draws_every_image_of_the_docs(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", ["draw_pictures.py", str(tmp_path)])
    runpy.run_path(str(ROOT / "examples" / "draw_pictures.py"), run_name="__main__")
    drawn = {path.name for path in tmp_path.iterdir()}
    # The others need the real corpora, and have their own scripts, or are a screenshot.
    kept = {path.name for path in (ROOT / "docs" / "images").iterdir()}
    assert drawn == {name for name in kept if not name.startswith(("paper-", "explorer"))}
