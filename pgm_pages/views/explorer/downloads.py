"""The labelled result as a file."""

from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from pgm_pages.formats.results import COPY_SUFFIXES, write_results
from pgm_pages.formats.volumes import Volume
from pgm_pages.sequence.labelling import Labelling, result_table
from pgm_pages.sequence.posterior import Posterior
from pgm_pages.views.explorer.beliefs import path_of

_COPIES = {"mets": "METS", "iiif": "IIIF manifest", "pdf": "PDF with bookmarks"}


def copies_of(volumes: Iterable[Volume | None]) -> dict[str, Volume]:
    """Those of the volumes that can take labels, by the name of their format."""
    return {
        _COPIES[v.format.name]: v
        for v in volumes
        if v is not None and v.format.name in COPY_SUFFIXES
    }


def as_table(posteriors: Iterable[Posterior], format: str, sections: bool) -> BytesIO:
    content = BytesIO()
    results = pd.concat(map(_results, posteriors), ignore_index=True)
    write_results(results, content, format=format, sections=sections)
    content.seek(0)
    return content


def as_copy(posterior: Posterior, volume: Volume) -> BytesIO:
    """A copy of a METS, IIIF or PDF file with the labels as its structure."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        write_results(_results(posterior), copy, into=volume)
        return BytesIO(copy.read_bytes())


def _results(posterior: Posterior) -> pd.DataFrame:
    labelling = Labelling(path_of(posterior), posterior.marginals.to_numpy(), np.empty(0, int))
    return result_table(posterior.model, posterior.document, labelling)
