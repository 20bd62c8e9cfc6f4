"""Logistic regression and CRFsuite as page labellers, on words or on the default's features."""

import tempfile
import time
from itertools import pairwise

import numpy as np
import pandas as pd
import pycrfsuite
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from pgm_pages.documents.labels import encode_labels
from pgm_pages.documents.table import Documents
from pgm_pages.features.extractor import FeatureExtractor
from pgm_pages.features.pages import PageFeatures
from pgm_pages.features.vocabulary import Vocabulary

COST = 100
"""The inverse strength of both peers' Gaussian prior."""
ITERATIONS = 100
WORDS = {"words": 1.0}
ALL_FEATURES = {"words": 1.0, "first": 0.4, "top": 0.4, "last": 0.4, "layout": 0.1}


class Peer:
    """Learns from the labelled pages alone. The pages must be in reading order."""

    def __init__(self, blocks, measures):
        self.blocks, self.measures = blocks, measures or []

    def fit(self, pages):
        documents = Documents.of(pages)
        labels, self.categories = encode_labels(documents.labels())
        features = PageFeatures(documents)
        vocabulary = Vocabulary.learn(features.bags, None, 2)
        self.extractor = FeatureExtractor.learn(features, vocabulary, self.measures)
        known = labels >= 0
        self.learn(self.matrix(features)[known], labels[known], documents.document[known])
        return self

    def classify(self, pages):
        documents = Documents.of(pages)
        labels = self.label(self.matrix(PageFeatures(documents)), documents.document)
        return pd.DataFrame({"label": np.take(self.categories, labels)}, pages.index)

    def matrix(self, features):
        features = self.extractor.blocks(features)
        blocks = [sparse.csr_array(getattr(features, b)) * size for b, size in self.blocks.items()]
        # CRFsuite drops an attribute whose sum is negative. Each of ours has only one sign.
        return abs(sparse.hstack(blocks, "csr"))


class Logistic(Peer):
    def learn(self, matrix, labels, _):
        self.model = LogisticRegression(C=COST, max_iter=1000).fit(matrix, labels)

    def label(self, matrix, _):
        return self.model.predict(matrix)


class Crf(Peer):
    def learn(self, matrix, labels, document):
        settings = {"c2": 0.5 / COST, "max_iterations": ITERATIONS}
        settings["feature.possible_transitions"] = True
        trainer = pycrfsuite.Trainer(params=settings, verbose=False)
        for rows, items in _sequences(matrix, document):
            trainer.append(items, labels[rows].astype(str).tolist())
        self.tagger = pycrfsuite.Tagger()
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            trainer.train(f"{folder}/model")
            self.training_seconds = time.process_time() - start
            self.iterations = len(trainer.logparser.iterations)
            self.tagger.open(f"{folder}/model")

    def label(self, matrix, document):
        return [int(y) for _, items in _sequences(matrix, document) for y in self.tagger.tag(items)]


def _sequences(matrix, document):
    """Each document's rows, and its pages as CRFsuite takes them."""
    names = np.arange(matrix.shape[1]).astype(str).astype(object)

    def item(start, stop):
        values = matrix.data[start:stop].tolist()
        return dict(zip(names[matrix.indices[start:stop]], values, strict=True), bias=1.0)

    for first, last in pairwise(np.flatnonzero(np.diff(document, prepend=-1, append=-1))):
        yield (
            slice(first, last),
            [item(*ends) for ends in pairwise(matrix.indptr[first : last + 1])],
        )
