"""Damaged files are either read, or refused with the package's own error."""

import gzip
import os
import random

import pandas as pd
import pytest

from pgm_pages import InputError, read_pages
from pgm_pages.formats import write_table
from tests.formats import samples
from tests.formats.samples import save

ROUNDS = int(os.environ.get("PGM_PAGES_FUZZ_ROUNDS", "40"))
TEXTS = {
    "alto.xml": samples.alto("a har-", "bour"),
    "page.xml": '<PcGts><Page><TextRegion id="a"><TextLine><TextEquiv index="1"><Unicode>a'
    "</Unicode></TextEquiv></TextLine></TextRegion></Page></PcGts>",
    "b.hocr": samples.hocr("a", "b"),
    "djvu.xml": samples.djvu("a", "b"),
    "tei.xml": samples.tei('<div type="a"><pb/>a<note>b<pb n="2"/>c</note><pb n="2"/>d</div>'),
    "ef.json": '{"features": {"pages": [{"seq": 1, "body": {"tokens": {"a": {"X": 1}}}}]}}',
    "b.txt.gz": gzip.compress(b"one\ftwo", mtime=0),
}
TABLES = ["t.csv", "t.jsonl", "t.parquet", "t.xlsx", "t.tsv.gz"]
NOISE = [
    b"",
    b"\0",
    b'"',
    b"\xff",
    b"\n",
    b",",
    b"<",
    b"{",
    b"[]",
    b"null",
    b"-1",
    b"1e999",
    b"\\ud800",
]


def intact(folder, name):
    if name in TABLES:
        table = {"document": "d", "page": [1, 2], "text": "a", "counts": [{"a": 1}, {}], "label": 1}
        write_table(pd.DataFrame(table), folder / name)
        return folder / name
    if name == "mets.xml":
        return samples.save_package(folder, logical='<div ID="A" TYPE="a"/>', links=[("A", "P1")])
    if name == "b.zip":
        return samples.save_zip(folder / name, {"a/1.txt": "one", "a/2.txt": "two"})
    if name == "b.pdf":
        return samples.save_pdf(folder / name, "ab")
    return save(folder / name, TEXTS[name])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [*TEXTS, *TABLES, "mets.xml", "b.zip", "b.pdf"])
def test_damage_is_read_or_refused(tmp_path, name):
    path, chance = intact(tmp_path, name), random.Random(0)
    original, refusals = path.read_bytes(), []
    for _ in range(ROUNDS):
        content = bytearray(original)
        start = chance.randrange(len(content))
        if chance.random() < 0.5:
            content[start] ^= 1 << chance.randrange(8)
        else:
            content[start : start + chance.choice([0, 1, 3, 20, 10**6])] = chance.choice(NOISE)
        try:
            assert len(read_pages(save(path, bytes(content))))
        except InputError as error:
            refusals.append(str(error))
    assert refusals
    assert all(name in message for message in refusals)
