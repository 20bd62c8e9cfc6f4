"""One family of errors. Each message names the file, document or page at fault."""

import warnings
from collections.abc import Iterable
from itertools import islice
from numbers import Integral


class PgmPagesError(Exception):
    """The base of every error that this package raises on purpose."""


class InputError(PgmPagesError, ValueError):
    """A file, table or piece of evidence that cannot be used as it is."""


class SettingError(PgmPagesError, ValueError):
    """An argument, or a combination of arguments, that makes no sense."""


class ImpossibleEvidenceError(PgmPagesError, ValueError):
    """No path through the grammar agrees with a document and what is known of it."""


class ModelFileError(PgmPagesError):
    """A model file that is missing, damaged, foreign or too new."""


class OutputError(PgmPagesError):
    """A result that cannot be written, or must not be."""


class NotFittedError(PgmPagesError, ValueError, AttributeError):
    """A model that was used before `fit`."""


class PgmPagesWarning(UserWarning):
    """Something that the user should know about a result that is still right."""


def warn_of(notices: Iterable[str]) -> None:
    """For a public method to pass a result's notices on to its caller."""
    for notice in notices:
        warnings.warn(notice, PgmPagesWarning, stacklevel=3)


def listing(items: Iterable[object], limit: int = 12) -> str:
    """The first few items, for a message.

    >>> listing("abc", limit=2)
    "'a', 'b', ..."
    """
    shown = [repr(item) for item in islice(items, limit + 1)]
    return ", ".join(shown[:limit] + ["..."] * (len(shown) > limit))


def require_whole(name: str, value: object, least: int) -> None:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise SettingError(f"{name} must be a whole number from {least} up, not {value!r}")
