"""Ways for a worker to die. Workers import them from here."""

import os
from pathlib import Path


def total_unless_13(numbers):
    if 13 in numbers:
        os._exit(1)
    return sum(numbers)


def die(_):
    os._exit(1)


def die_once_on(volume, marker):
    """The first worker to reach this volume dies in the middle of its batch."""
    from pgm_pages.formats import Volume

    tables = Volume.tables

    def dying(self, **settings):
        if self.name == volume and not Path(marker).exists():
            Path(marker).touch()
            os._exit(1)
        return tables(self, **settings)

    Volume.tables = dying
