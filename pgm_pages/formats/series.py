"""What the names of a volume's page files say of their order, and of files that do not belong."""

import re
import warnings
from collections.abc import Sequence
from itertools import pairwise
from os.path import commonprefix

from pgm_pages.errors import PgmPagesWarning, listing
from pgm_pages.formats.files import File

_NUMBERED = re.compile(r"[0-9]|(^|[\W_]|^p)[ivxl]+$", re.I)
_LAST_NUMBER = re.compile(r"(?<![0-9])([0-9]+)([^0-9]*)$")


def without_notes(files: tuple[File, ...]) -> tuple[File, ...]:
    """Among numbered pages, a text file without a number has no place, and would shift them."""
    notes = [file for file in files if not _NUMBERED.search(file.stem)]
    if not notes or 2 * len(notes) >= len(files):
        return files
    _warn(
        f"{files[0].parent}: {listing(note.name for note in notes)} left out, not being numbered "
        "like the pages; give it a number if it is one"
    )
    return tuple(file for file in files if _NUMBERED.search(file.stem))


def warn_of_disorder(files: Sequence[File]) -> None:
    """Speak up unless the files are one series, in which 2r and 2v may share a number."""
    if len(files) < 2:
        return
    stems = [file.stem for file in files]
    # An ending that all have, as in 0001_300dpi, says nothing.
    shared = commonprefix([stem[::-1] for stem in stems])[::-1]  # noqa: RUF071 (not paths)
    ending = len(shared.lstrip("0123456789"))
    steps = []
    matches = (_LAST_NUMBER.search(stem[: len(stem) - ending]) for stem in stems)
    for at, (before, after) in enumerate(pairwise(matches)):
        step = int(after[1]) - int(before[1]) if before and after else -1
        if step < 0 or (step == 0 and before and after and len(before[2] + after[2]) > 2):
            _warn(
                f"{files[at]} is followed by {files[at + 1].name}, which is not the next of one "
                "series: number the pages in order, and give each volume a folder of its own"
            )
            return
        steps.append(step)
    if max(steps) > 1 and 2 * steps.count(1) >= len(steps):
        at = next(index for index, step in enumerate(steps) if step > 1)
        _warn(
            f"{files[at]} is followed by {files[at + 1].name}: is a page missing? `page` counts "
            "the files that are there, and `page_id` names them"
        )


def _warn(message: str) -> None:
    warnings.warn(message, PgmPagesWarning, stacklevel=3)
