"""The one HTML page, with its styles and scripts inside it, for the explorer and the report."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pgm_pages.views.explorer.beliefs import Json, beliefs_of, pages_of, summary_of
from pgm_pages.views.explorer.review import Review
from pgm_pages.views.explorer.shelf import Shelf
from pgm_pages.views.grammars import grammar
from pgm_pages.views.palette import PAPER, colours, ink_on, tint
from pgm_pages.views.steps import Steps
from pgm_pages.views.text_metrics import printable

_STYLES = ("base", "map", "layout")
_SHARED = ("common", "map", "panels", "documents")
_LIVE = (*_SHARED, "server", "correcting", "downloads", "subjects", "main")
_REPORT = (*_SHARED, "stored", "main")


def render(
    shelf: Shelf, title: str, data: Json, corrections: Path | None = None, subjects: bool = False
) -> str:
    """The explorer if there is a file of `corrections` to write to, and otherwise a report."""
    live = corrections is not None
    script = _joined("scripts", "js", _LIVE if live else _REPORT)
    # The browser itself then refuses any other script, and anything from another address.
    policy = (
        f"default-src 'none'; script-src 'sha256-{_hashed(script)}'; style-src 'unsafe-inline'; "
        "img-src data:; base-uri 'none'" + ("; connect-src 'self'" if live else "")
    )
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template("explorer.html").render(
        title=printable(title),
        live=live,
        subjects=subjects,
        corrections=corrections,
        policy=policy,
        styles=Markup(_joined("styles", "css", _STYLES)),
        script=Markup(script),
        grammar=Markup(grammar(shelf.model).svg()),
        data=data | _model_of(shelf) | {"documents": shelf.listing()},
    )


def document_view(shelf: Shelf, index: int, review: Review | None) -> Json:
    """All that the page needs to show a document, or its problem if there is no `review`."""
    entry = shelf.entries[index]
    view: Json = {"index": index, "name": entry.name}
    if review is None:
        view |= {"pages": [], "beliefs": None, "notices": [entry.problem]}
    else:
        entry.summary = summary_of(review.posterior)
        view |= pages_of(review.posterior)
        view |= {"beliefs": beliefs_of(review), "notices": review.notices}
    return view | {"summary": shelf.summary(index)}


def _model_of(shelf: Shelf) -> Json:
    rules = shelf.model.grammar_
    palette = colours(rules.categories)
    places = Steps.of(rules, collapse=True).node[rules.chain.first_states]
    return {
        "categories": [
            {"name": str(name), "colour": _themed(palette[name]), "ink": ink_on(palette[name])}
            for name in rules.categories
        ],
        "order": np.argsort(places).tolist(),
        "states": list(map(str, rules.states)),
        "weight": float(shelf.model.model_.evidence_weight),
    }


def _themed(colour: str) -> str:
    """A colour so deep that it takes white text is lifted a little, to show on a dark ground."""
    return f"light-dark({colour}, {tint(colour, 0.8) if ink_on(colour) == PAPER else colour})"


def _joined(folder: str, suffix: str, names: tuple[str, ...]) -> str:
    home = files(__package__) / "templates" / folder
    return "\n".join((home / f"{name}.{suffix}").read_text("utf-8") for name in names)


def _hashed(script: str) -> str:
    return b64encode(sha256(script.encode()).digest()).decode()
