"""Redraw the docs' images from bundled data: `python examples/draw_pictures.py [FOLDER]`."""

import sys
from pathlib import Path

import pgm_pages as pp
from pgm_pages import views

ABSTRACT = (
    "This survey follows the orbits of comets and small planets through the outer solar system. "
    "It compares telescope observations with a mathematical model of their motion, and ends with "
    "a short history of the observatories that first recorded them."
)


def pictures() -> dict[str, views.Picture]:
    pages, model = pp.datasets.demo(), pp.datasets.demo_model()
    train = pages[pages["split"] == "train"]
    posterior = model.posterior(pages[pages["document"] == "1891-06"])
    few_labels = train.assign(label=train["label"].where(train["document"] == "1891-01"))

    missionary = pp.load("missionary")
    # Five words say so little of a page that its neighbours matter.
    sampled = missionary.sample(documents=40, words_per_page=5, random_state=0)
    evaluation = pp.evaluate(missionary, sampled)
    issue = missionary.posterior(missionary.sample(words_per_page=5, random_state=1))
    books, ranker = pp.load("books"), pp.load("lcc")
    return {
        "grammar": views.grammar(model, posterior),
        "posterior-map": views.posterior_map(posterior, "label"),
        "magazine-grammar": views.grammar(missionary),
        "books-grammar": views.grammar(books),
        "books-structure": views.structure(books),
        "magazine-map": views.posterior_map(issue, "label"),
        "merging": views.merging(train, documents=2),
        "comparison": views.comparison(posterior, posterior.given({5: "garden"})),
        "explanation": views.explanation(posterior, 5, "harbour", "garden", top=8),
        "unrolled": views.unrolled(posterior, 5),
        "trellis": views.trellis(posterior, range(1, 7)),
        "messages": views.messages(posterior, range(3, 9), step=9),
        "junction-tree": views.junction_tree(posterior, range(4, 8)),
        "structure": views.structure(model),
        "trails": views.structure(model, between=("C_1", "C_3"), given=["X_2"]),
        "tables": views.tables(
            posterior.joint(5, 6), smoothed=posterior.marginals.loc[3:8, ["harbour", "garden"]]
        ),
        "em-curve": views.em_curve(pp.PageClassifier.classic(min_count=2).fit(few_labels)),
        "confusion": views.confusion(evaluation),
        "calibration": views.calibration(evaluation),
        "category-network": views.category_network(ranker, "QB"),
        "coloured-text": views.coloured_text(ranker, ABSTRACT, "QB"),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "images"
    folder.mkdir(parents=True, exist_ok=True)
    for name, picture in pictures().items():
        # Not every site that shows a README shows SVG.
        suffix = "png" if name in ("grammar", "posterior-map") else "svg"
        picture.save(folder / f"{name}.{suffix}")
