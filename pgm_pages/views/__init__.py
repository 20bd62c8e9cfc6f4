"""Pictures of models and of what they believe.

Each function returns a `Picture`: it shows itself in a notebook and saves as SVG, PNG or PDF. None
is wider than 900 pixels or has text under 11, and none needs a system Graphviz.
"""

from typing import TYPE_CHECKING, Any

from pgm_pages import lazy

if TYPE_CHECKING:
    from pgm_pages.views.charts import calibration, em_curve
    from pgm_pages.views.grammars import grammar
    from pgm_pages.views.grids import confusion, tables
    from pgm_pages.views.maps import comparison, posterior_map
    from pgm_pages.views.merges import merging
    from pgm_pages.views.networks import unrolled
    from pgm_pages.views.odds import explanation
    from pgm_pages.views.palette import colours
    from pgm_pages.views.picture import Picture
    from pgm_pages.views.subjects import category_network, coloured_text
    from pgm_pages.views.trellises import trellis

__all__ = [
    "Picture",
    "calibration",
    "category_network",
    "coloured_text",
    "colours",
    "comparison",
    "confusion",
    "em_curve",
    "explanation",
    "grammar",
    "merging",
    "posterior_map",
    "tables",
    "trellis",
    "unrolled",
]

_HOMES = {
    "Picture": "picture",
    "calibration": "charts",
    "category_network": "subjects",
    "coloured_text": "subjects",
    "colours": "palette",
    "comparison": "maps",
    "confusion": "grids",
    "em_curve": "charts",
    "explanation": "odds",
    "grammar": "grammars",
    "merging": "merges",
    "posterior_map": "maps",
    "tables": "grids",
    "trellis": "trellises",
    "unrolled": "networks",
}


def __getattr__(name: str) -> Any:
    return lazy.attribute(__name__, _HOMES, name)


def __dir__() -> list[str]:
    return __all__
