"""The scheme that a ranker's categories belong to: their classes, notations and labels."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages._base.storage import require, storable
from pgm_pages.documents.labels import Category, LabelMatcher
from pgm_pages.errors import SettingError, listing
from pgm_pages.formats.catalogues.classes import CLASSIFICATIONS

if TYPE_CHECKING:
    from pgm_pages.grammar.graph import Graph

ROOT, NOTHING = "(all)", "nothing"
THRESHOLD = 0.3
"""The probability from which a category or a class counts as likely."""

# ISO 639-1, for the languages that have a stemmer.
_CODES = (
    "arabic:ar armenian:hy basque:eu catalan:ca czech:cs danish:da dutch:nl english:en "
    "esperanto:eo estonian:et finnish:fi french:fr german:de greek:el hindi:hi hungarian:hu "
    "indonesian:id irish:ga italian:it lithuanian:lt nepali:ne norwegian:no persian:fa polish:pl "
    "porter:en portuguese:pt romanian:ro russian:ru serbian:sr spanish:es swedish:sv tamil:ta "
    "turkish:tr yiddish:yi"
)


def language_code(language: str | None) -> str:
    """
    >>> language_code("finnish"), language_code(None)
    ('fi', 'und')
    """
    return dict(pair.split(":") for pair in _CODES.split()).get(str(language), "und")


def is_uri(category: Category) -> bool:
    return bool(re.fullmatch(r"(?i)([a-z][\w+.-]*://|urn:|info:|tag:)\S+", str(category)))


@storable("subject scheme")
@dataclass(frozen=True, eq=False)
class Scheme:
    notations: list[str]
    """For each category; '' where it has none."""
    labels: dict[str, list[str]]
    """By language code, for each category."""
    parents: Ints
    """Each category's position in `classes`, or -1."""
    classes: list[Hashable]
    class_captions: list[str]

    def __post_init__(self) -> None:
        size = len(self.notations)
        require(self.parents.shape == (size,) and self.parents.dtype.kind == "i", "scheme")
        require(((self.parents >= -1) & (self.parents < len(self.classes))).all(), "classes")
        require(len(self.classes) == len(self.class_captions), "classes")
        require(all(len(labels) == size for labels in self.labels.values()), "labels")

    @classmethod
    def of(
        cls,
        tree: "Graph",
        categories: list[Category],
        captions: Mapping[Category, str],
        language: str | None,
    ) -> "Scheme":
        nodes = [tree.nodes.get(category, {}) for category in categories]
        above = [next(iter(tree.pred.get(category, ())), ROOT) for category in categories]
        classes = {name: at for at, name in enumerate(dict.fromkeys(n for n in above if n != ROOT))}
        languages = dict.fromkeys(code for node in nodes for code in node.get("labels", ()))
        return cls(
            [str(node.get("notation", "")) for node in nodes],
            {
                code or language_code(language): [n.get("labels", {}).get(code, "") for n in nodes]
                for code in languages
            },
            np.array([classes.get(name, -1) for name in above]),
            list(classes),
            [str(captions.get(name, tree.nodes[name].get("caption", ""))) for name in classes],
        )

    def captions(self, categories: list[Category], language: str | None) -> dict[Category, str]:
        """Each category's label in the model's language, or else in the first that it has."""
        preferred = sorted(self.labels, key=lambda code: code != language_code(language))
        return {
            category: next(filter(None, (self.labels[code][at] for code in preferred)), "")
            for at, category in enumerate(categories)
        }

    def tree(self, categories: list[Category], captions: list[str]) -> "Graph":
        import networkx as nx

        tree: Graph = nx.DiGraph()
        tree.add_node(ROOT)
        for at, category in enumerate(categories):
            labels = {code: labels[at] for code, labels in self.labels.items()}
            tree.add_node(
                category, caption=captions[at], notation=self.notations[at], labels=labels
            )
            tree.add_edge([*self.classes, ROOT][self.parents[at]], category)
        for name, caption in zip(self.classes, self.class_captions, strict=True):
            if name not in categories:
                tree.add_node(name, caption=caption)
                tree.add_edge(ROOT, name)
        nx.freeze(tree)
        return tree

    def likely(self, probabilities: Floats, threshold: float) -> Ints:
        """For each text, a position among the categories, then the classes, then `NOTHING`."""
        by_class = probabilities @ (self.parents[:, None] == np.arange(len(self.classes)))
        likely: Ints = np.select(
            [probabilities.max(axis=1) >= threshold, by_class.max(axis=1) >= threshold],
            [probabilities.argmax(axis=1), len(self.parents) + by_class.argmax(axis=1)],
            -1,
        )
        return likely


def as_tree(scheme: "Graph | str", categories: list[Category]) -> "Graph":
    """A user's tree, or the classes of the categories in a named classification.

    >>> list(as_tree("lcc", ["Q", "QB", "ML"]).edges)
    [('class Q', 'Q'), ('class Q', 'QB'), ('class M', 'ML')]
    """
    import networkx as nx

    if isinstance(scheme, nx.DiGraph) and (not scheme or nx.is_branching(scheme)):
        return scheme
    if not (isinstance(scheme, str) and scheme in CLASSIFICATIONS):
        raise SettingError(
            f"`scheme` must be {listing(CLASSIFICATIONS)} or a networkx tree, whose edges lead "
            "from each class to what it holds"
        )
    levels = {category: CLASSIFICATIONS[scheme].levels(str(category)) for category in categories}
    if others := [category for category, found in levels.items() if not found]:
        raise SettingError(f"these categories are no {scheme} class numbers: {listing(others)}")
    return nx.DiGraph((f"class {found[0]}", category) for category, found in levels.items())


def in_tree(tree: "Graph", categories: list[Category]) -> list[Category]:
    """Each category as its node in the tree, which it may name by a label or by the notation."""
    nodes = LabelMatcher(list(tree))
    named = {
        name: node
        for node, known in tree.nodes(data=True)
        for name in (*known.get("labels", {}).values(), known.get("notation"))
        if name and is_uri(node)
    }
    return [
        named.get(category, category)
        if (at := nodes.find(category)) is None
        else nodes.categories[at]
        for category in categories
    ]
