"""What the names of a volume's page files say of their order, and of files that do not belong."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from pgm_pages.errors import InputError, listing
from pgm_pages.formats.files import File, natural_order

_ROMAN = re.compile(
    r"(?:^|(?<=[\W_])|(?<=^p)|(?<=page))(?=.)(xc|xl|l?x{0,3})(ix|iv|v?i{0,3})$", re.I
)
_NUMERALS = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
_BEFORE_ONE = -100
"""Added to roman numbers, so that the front matter comes first."""


def in_page_order(files: Iterable[File]) -> tuple[File, ...]:
    """Roman numbers first, then the natural order of the names."""
    return tuple(sorted(files, key=lambda file: (_roman(file.stem) or 0, natural_order(file.name))))


def shape(file: File) -> str:
    """A file's name, whatever its numbers."""
    stem = _ROMAN.sub("0", file.stem) if _roman(file.stem) else file.stem
    return re.sub("[0-9]+", "0", stem + file.name[len(file.stem) :])


def without_notes(files: Sequence[File]) -> tuple[Sequence[File], list[str]]:
    """Among numbered pages, a text file without a number has no place, and would shift them."""
    notes = [file.name for file in files if not _numbers(file.stem)]
    if not notes or 2 * len(notes) >= len(files):
        return files, []
    return [file for file in files if _numbers(file.stem)], [
        f"{files[0].parent}: {listing(notes)} left out, not being numbered like the pages; give "
        "it a number if it is one"
    ]


def require_one_series(files: Sequence[File]) -> list[str]:
    """Some number in the names must rise from each page to the next. Gaps get a notice."""
    if len(files) < 2:
        return []
    numbers = [_numbers(file.stem) for file in files]
    shared, furthest = min(map(len, numbers)), 0
    for place in [*range(-1, -shared - 1, -1), *range(shared)]:
        steps = [after[place] - before[place] for before, after in pairwise(numbers)]
        faults = [at for at, step in enumerate(steps) if step <= 0]
        if faults := [at for at in faults if not _sides_of_a_leaf(*files[at : at + 2])]:
            furthest = max(furthest, faults[0])
            continue
        gaps = [at for at, step in enumerate(steps) if step > 1 and numbers[at][place] >= 0]
        return [
            f"{files[at]} is followed by {files[at + 1].name}: is a page missing? `page` counts "
            "the files that are there, and `page_id` names them"
            for at in gaps[: 2 * steps.count(1) >= len(steps)]
        ]
    raise InputError(
        f"{files[furthest]} is followed by {files[furthest + 1].name}, which is not the next of "
        "one series: remove a duplicate, number the pages in order and give each volume a folder, "
        "or take the files in this order with --input-format"
    )


def _sides_of_a_leaf(*files: File) -> bool:
    """Such as 2r and 2v, or 2 and 2a."""
    first, second = (re.sub(r"(?i)(?<=\d)[_-]?([a-z]|recto|verso)$", "", f.stem) for f in files)
    return first == second and files[0].stem != files[1].stem


def _numbers(stem: str) -> list[int]:
    roman = _roman(stem)
    return [*map(int, re.findall("[0-9]+", stem)), *([roman] if roman else [])]


def _roman(stem: str) -> int | None:
    """
    >>> [_roman(stem) for stem in ("xiv", "p_ii", "index", "2v", "2_v")]
    [-86, -98, None, None, None]
    """
    match = _ROMAN.search(stem) if stem[-1:].lower() in "ivxlc" else None
    if not match or re.search(r"\d.v$", stem):
        return None
    values = [_NUMERALS[letter] for letter in match[0].lower()]
    return _BEFORE_ONE + sum(-a if a < b else a for a, b in pairwise([*values, 0]))
