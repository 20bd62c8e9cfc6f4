"""Nothing is overwritten, dropped or shifted without a word."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.cli.running import error, read_csv, run, run_process, table
from tests.formats.samples import save, save_pdf

TEXTS = ["Contents", "From the editor", "Tides and boats", "Buy our soap"]


def classify(*arguments, status=0):
    return run("classify", "-m", "m.pgmp", "--excerpt", *arguments, status=status)


@pytest.mark.parametrize("name", ["labels.csv", "review.xlsx", "labels.json"])
def test_a_persons_labels_are_replaced_only_by_force(pages, name):
    labels = pages[["document", "page", "label"]]
    write = {"csv": labels.to_csv, "xlsx": labels.to_excel}.get(name.split(".")[1])
    write(name, index=False) if write else labels.to_json(name, orient="records")
    before = Path(name).read_bytes()
    for command in (["classify", "-m", "m.pgmp"], ["pages"], ["evaluate", "-m", "m.pgmp"]):
        assert "--force" in error(*command, "pages.csv", "-o", name)
    assert "--force" in error("demo", "--no-report", "--save-pages", name)
    assert Path(name).read_bytes() == before
    classify("pages.csv", "-o", name, "--force")
    classify("pages.csv", "-o", name)
    assert "--force" in error("classify", "pages.csv", "--sections", "-o", name)


@pytest.mark.parametrize(
    "command",
    [
        "classify pages.csv -m m.pgmp --sections -o out.tsv",
        "classify pages.csv -m m.pgmp -f table -o out.txt",
        "pages pages.csv -o out.parquet",
        "query pages.csv -m m.pgmp -d 1891-08 -o out.csv",
        "grammar -m m.pgmp -o out.pdf",
        "demo --no-report --save-pages out.csv",
    ],
)
def test_a_command_replaces_its_own_result(command):
    run(*command.split())
    run(*command.split())


@pytest.mark.parametrize(
    "asked",
    ["query --trace 2 -d 1891-08 -o a.txt", "report -o a.html", "query -d 1891-08 -o a.png"],
)
def test_other_files_are_replaced_only_by_their_like(asked):
    command = [*asked.split(), "pages.csv", "-m", "m.pgmp"]
    Path(asked.split()[-1]).write_text("my own")
    assert "--force" in error(*command)
    run(*command, "--force")
    run(*command)


def test_force_never_replaces_an_input():
    assert "is an input" in error("pages", "pages.csv", "-o", "pages.csv", "--force")


def test_a_book_is_not_replaced_by_another_or_by_a_picture(desk):
    first, _ = save_pdf(desk / "a.pdf", TEXTS), save_pdf(desk / "b.pdf", TEXTS[1:])
    before = first.read_bytes()
    assert "--force" in error("classify", "-o", "a.pdf", "b.pdf")
    assert "--force" in error("grammar", "-o", "a.pdf")
    assert first.read_bytes() == before
    classify("a.pdf", "-o", "copy.pdf")
    classify("a.pdf", "-o", "copy.pdf")
    assert "--force" in error("classify", "b.pdf", "-o", "copy.pdf")


def test_every_file_of_a_folder_is_accounted_for(desk):
    Path("shelf").mkdir()
    for name in ("Notes", "Copying", "Metadata"):
        save_pdf(desk / "shelf" / f"{name}.pdf", TEXTS)
    save(desk / "shelf/vol2.pdf", "<!DOCTYPE html><html><body>Sign in</body></html>")
    save(desk / "shelf/ocr.csv", "document,page,ocr_text\na,1,Some words\n")
    for name in ("vol3/images/1.jpg", "vol3/images/2.jpg", "README.txt"):
        save(desk / "shelf" / name, "x")
    save(desk / "shelf/sums.txt", f"{'0a' * 16}  Notes.pdf\n")
    result = classify("shelf", "-o", "out.csv", status=1)
    assert set(read_csv("out.csv")["document"]) == {"Notes", "Copying", "Metadata"}
    failed = [line for line in result.stderr.splitlines() if line.startswith("failed")]
    for line, cause in zip(failed, ["'ocr_text'", "vol2.pdf", "vol3 has only images"], strict=True):
        assert cause in line
    assert "Passed over 4 other files" in result.stderr


def test_a_volume_without_text_is_refused_in_any_format(desk):
    save_pdf(desk / "stamped.pdf", [f"Digitised by the Library, scan {n}" for n in range(4)])
    save(desk / "blank.txt", "\f\f\f")
    save(desk / "blank.csv", "document,page,text\na,1,\na,2, \n")
    for name in ("stamped.pdf", "blank.txt", "blank.csv"):
        assert "run OCR" in error("classify", name, "-m", "m.pgmp")


def test_input_format_settles_pages_or_volumes(desk):
    for number in (1, 2, 3):
        save(desk / f"set/vol{number}.txt", "word " * 12_000)
    assert classify("set", status=1).stderr.count("has no page breaks") == 3
    assert table("pages", "set", "--input-format", "text-pages")["page"].tolist() == [1, 2, 3]
    assert "choose from" in error("pages", "set", "--input-format", "word")


def test_a_setting_that_matches_nothing_is_an_error(desk, pages):
    assert "'gardn'" in error("pages", "pages.csv", "--label-map", "gardn=x,story=y")
    assert "split=tset" in error("pages", "pages.csv", "--where", "split!=tset", "-o", "out.csv")
    assert "split=dve" in error("train", "pages.csv", "--where", "split=train,dve", "-o", "x.pgmp")
    assert sorted(os.listdir()) == ["m.pgmp", "pages.csv"]  # noqa: PTH208
    pages.assign(label=None).to_csv("bare.csv")
    assert "is empty" in error("classify", "bare.csv", "-m", "m.pgmp", "--evidence", "label")
    for split, part in pages.groupby("split"):
        part.to_csv(f"{split}.csv", index=False)
    assert set(table("pages", "train.csv", "test.csv", "--where", "split!=test")["split"]) == {
        "train"
    }


def test_labels_that_differ_in_case_train_one_category(pages):
    labels = pages[["document", "page", "label"]]
    labels.loc[(labels["label"] == "harbour").idxmax(), "label"] = "Harbour"
    labels.to_csv("labels.csv", index=False)
    pages.drop(columns="label").to_csv("bare.csv", index=False)
    shown = run("train", "bare.csv", "--labels", "labels.csv", "--classic", "-o", "new.pgmp").stdout
    assert "harbour" in shown
    assert "Harbour" not in shown


def test_a_copy_of_some_pages_says_how_many_it_has(desk):
    save_pdf(desk / "a.pdf", TEXTS)
    result = classify("a.pdf", "--where", "page=1..2", "-o", "part.pdf")
    assert "4 pages of 1 document, with labels on 2" in result.stderr


def test_a_folder_of_copies_is_completed_by_the_same_command(desk):
    Path("shelf").mkdir()
    save_pdf(desk / "shelf/a.pdf", TEXTS)
    save(desk / "shelf/b.pdf", "%PDF-1.4 cut")
    command = ["shelf", "--format", "pdf", "-o", "shelf/out"]
    classify(*command, status=1)
    shutil.copy("shelf/a.pdf", "shelf/b.pdf")
    classify(*command)
    assert sorted(path.name for path in Path("shelf/out").iterdir()) == ["a.pdf", "b.pdf"]
    assert "--force" in classify(*command, status=1).stderr


def test_a_checkpoint_is_as_private_as_its_output(desk):
    classify("pages.csv", "-o", "out.csv")
    Path("out.csv").chmod(0o600)
    classify("pages.csv", "absent.pdf", "-o", "out.csv", status=1)
    assert {Path(name).stat().st_mode & 0o777 for name in ("out.csv", ".out.csv.resume")} == {0o600}


@pytest.mark.parametrize("limit", [2000, 4500])
def test_a_failed_workbook_is_one_line(limit):
    pytest.importorskip("resource")
    before = (
        "import resource, pgm_pages.cli.pages as output; emit = output.emit\n"
        f"limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))\n"
        "output.emit = lambda *given: (limit(), emit(*given))"
    )
    pd.DataFrame({"text": ["a", "b"] * (1 if limit > 4000 else 500)}).to_csv("t.csv", index=False)
    result = run_process("pages", "t.csv", "-o", "out.xlsx", before=before)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert line.startswith("error: cannot write out.xlsx")
