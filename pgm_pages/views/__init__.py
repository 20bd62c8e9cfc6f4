"""Pictures of models and of what they believe.

Each function returns a `Picture`: it shows itself in a notebook and saves as SVG, PNG or PDF. None
is wider than 900 pixels or has text under 11, and none needs a system Graphviz.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pgm_pages.views.grammars import grammar
    from pgm_pages.views.maps import comparison, posterior_map
    from pgm_pages.views.palette import colours
    from pgm_pages.views.picture import Picture

__all__ = [
    "Picture",
    "colours",
    "comparison",
    "grammar",
    "posterior_map",
]

_HOMES = {
    "Picture": "picture",
    "colours": "palette",
    "comparison": "maps",
    "grammar": "grammars",
    "posterior_map": "maps",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
