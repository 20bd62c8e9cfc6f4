"""Class numbers of the Library of Congress and Dewey schemes, and where MARC keeps them."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

DEPTHS = ("class", "subclass", "number")

# Only D and K have subclasses of three letters, which rules out shelf marks such as MLC 83/12.
_LCC = re.compile(r"\[?(DAW|DJK|K[A-Z]{2}|[A-HJ-NP-VZ][A-Z]?)(?: ?(\d{1,4})(?!\d)|(?:-[A-Z]+)?$)")
_DEWEY = re.compile(r"[\[(]?[JC]?(\d{3})(?!\d)")


def _lcc(number: str) -> tuple[str, ...]:
    if not (match := _LCC.match(number.strip().upper())):
        return ()
    letters, digits = match.groups()
    return letters[0], letters, *([f"{letters}{int(digits)}"] if digits else [])


def _dewey(number: str) -> tuple[str, ...]:
    match = _DEWEY.match(number.strip().upper())
    return (match[1][0] + "00", match[1][:2] + "0", match[1]) if match else ()


class Classification(NamedTuple):
    tags: tuple[str, str]
    """The standard MARC field, and the one for a library's own numbers."""
    indicators: str
    """Those of a number that the Library of Congress did not assign."""
    levels: Callable[[str], tuple[str, ...]]
    """A number at each of `DEPTHS` that it reaches; nothing for a mark of another kind."""


CLASSIFICATIONS = {
    "lcc": Classification(("050", "090"), " 4", _lcc),
    "dewey": Classification(("082", "092"), "04", _dewey),
}


def classification_of(notations: Iterable[object]) -> str | None:
    """The scheme that all the notations are class numbers of, if there is one.

    >>> classification_of(["QA", "KG-KH"]), classification_of([520]), classification_of(["roses"])
    ('lcc', 'dewey', None)
    """
    numbers = list(map(str, notations))
    for name, classification in CLASSIFICATIONS.items():
        if all(classification.levels(n) and n == n.upper() for n in numbers):
            return name
    return None
