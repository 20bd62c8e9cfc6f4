import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import Stemmer
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

import pgm_pages as pp
from pgm_pages.documents.table import Documents
from pgm_pages.features.counts import Bags
from pgm_pages.features.tokens import fold, spans, tokenize
from pgm_pages.features.vocabulary import Vocabulary, best_terms, information_gain

texts = st.text(
    st.sampled_from("abZ9 -\n\r\t_.'¬\xad⸗ſﬁéßİΣ中𝔞\u0301\u0364") | st.characters(codec="utf-8")
)


def reference(text):
    marks = "".join(c for c in text if unicodedata.category(c)[0] == "M" and ord(c) < 0x20000)
    letter = rf"(?:[^\W_]|[{marks}a])"
    joined = re.sub(rf"(?<={letter})(?:[-¬\xad‐⸗][ \t\r]*\n[ \t]*|\xad)(?={letter})", "", text)
    return [fold(word) for word in re.findall(f"{letter}+", joined)]


@settings(max_examples=500)
@given(st.lists(texts, max_size=4))
def test_the_tokenizer_is_a_regular_expression(pages):
    assert tokenize(pages).lists() == [reference(page) for page in pages]


@given(texts)
def test_spans_locate_each_word(text):
    found = spans(text)
    assert [word for _, _, word in found] == reference(text)
    assert all(reference(text[start:end]) == [word] for start, end, word in found)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("har-\nbour,", "harbour"),
        ("har¬\r\nbour", "harbour"),
        ("ſhall", "shall"),
        ("ﬁsh", "fish"),
        ("cafe\u0301", "café"),
        ("u\u0364ber", "u\u0364ber"),
    ],
)
def test_old_and_broken_spellings_are_one_word(text, word):
    assert tokenize([text]).lists() == [[word]]


def test_many_distinct_words_and_a_sliced_array():
    words = [f"w{number}" for number in range(50_000)]
    array = pa.array(["skipped", " ".join(words), None, "w7"], pa.large_string())[1:]
    assert tokenize(array).lists() == [words, [], ["w7"]]


def test_counts_give_what_text_gives():
    pages = ["The Ships sailed; the ship", "", "Sailing-ships of 1802"]
    counts = [dict(Counter(page.split())) for page in pages]
    arrow = pd.arrays.ArrowExtensionArray(pa.array(counts, pa.map_(pa.string(), pa.int32())))
    mixed = {"text": [pages[0], None, None], "counts": [None, None, counts[2]]}
    vocabulary = Vocabulary.learn(Bags(tokenize(pages)), "english")
    assert vocabulary.terms == ["sail", "ship"]
    for table in ({"text": pages}, {"counts": counts}, {"counts": arrow}, mixed):
        matrix = vocabulary.count(Bags.of(Documents.of(pd.DataFrame(table))))
        assert matrix.toarray().tolist() == [[1, 2], [0, 0], [1, 1]]


@pytest.mark.parametrize("counts", [{"a": -1}, {"a": float("nan")}, {"a": "x"}, "a b"])
def test_bad_counts_name_their_page(counts):
    with pytest.raises(pp.InputError, match="page 2"):
        Bags.of(Documents.of(pd.DataFrame({"counts": [{"a": 1}, counts]})))


def test_language_and_minimum_count():
    bags = Bags(tokenize(["die Häuser und das Haus am See"]))
    assert Vocabulary.learn(bags, "german", min_count=2).terms == ["haus"]
    assert len(Vocabulary.learn(bags, None)) == 7
    with pytest.raises(pp.SettingError, match="klingon"):
        Vocabulary.learn(bags, "klingon")


ENDINGS = [
    "",
    "s",
    "ies",
    "ied",
    "ying",
    "ing",
    "ed",
    "eed",
    "y",
    "ly",
    "ization",
    "bility",
    "ivity",
]


@given(st.lists(st.tuples(st.text("abdeiklsty", min_size=1, max_size=5), st.sampled_from(ENDINGS))))
def test_no_word_is_kept_from_its_stem(parts):
    words = [root + ending for root, ending in parts] + ["dying", "skies", "idly", "ability"]
    for word, stem in zip(words, Stemmer.Stemmer("english").stemWords(words), strict=True):
        assert Vocabulary([stem], [word], "english", []).columns([word]).tolist() == [0]


def test_information_gain_is_mutual_information_with_presence():
    random = np.random.default_rng(0)
    bags = Bags(tokenize([" ".join(random.choice(list("abcdefgh"), 5)) for _ in range(40)]))
    counts, labels = Vocabulary.learn(bags, None).count(bags), random.integers(-1, 3, 40)
    present = counts.toarray()[labels >= 0].T > 0
    bits = np.array([mutual_info_score(labels[labels >= 0], word) for word in present]) / np.log(2)
    np.testing.assert_allclose(information_gain(counts, labels), bits, atol=1e-12)
    assert set(best_terms(counts, labels, 3, None)) == set(np.argsort(-bits)[:3])
    assert set(best_terms(counts, labels, None, 0.03)) == set(np.flatnonzero(bits >= 0.03))
    assert best_terms(counts, labels * 0 - 1, 1, None) == [counts.sum(axis=0).argmax()]
