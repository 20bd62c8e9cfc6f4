"""What a run does to each page table, in a form that any worker can load for itself."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from pgm_pages import __version__
from pgm_pages.collection.outlines import with_outline
from pgm_pages.documents.annotations import Annotations
from pgm_pages.documents.labels import Category, encode_labels
from pgm_pages.documents.selection import column_named
from pgm_pages.documents.table import Documents
from pgm_pages.errors import SettingError
from pgm_pages.formats.corrections import read_corrections
from pgm_pages.formats.files import File
from pgm_pages.formats.label_maps import labels_in, map_labels
from pgm_pages.models import load_page_model, locate

if TYPE_CHECKING:
    from pgm_pages.sequence.model import EngineName, PageModel

KNOWN = "(known label)"
"""The column in which a job gathers its evidence. No header is spelt so by accident."""
STARTS = "(known start)"


@dataclass(frozen=True)
class Job:
    """Label pages with a model or, without one, only read them."""

    model: str | None = None
    where: tuple[str, ...] = ()
    labels: str | None = None
    """A table of labels. They replace the pages' own, and are evidence."""
    label_map: tuple[tuple[Any, Any], ...] = ()
    map_is_typed: bool = True
    input_format: str | None = None
    evidence: str | None = None
    """A column of known labels."""
    page_labels: bool = True
    outline: bool = False
    """With `page_labels` it is for a copy, and printed numbers are found as well."""
    engine: "EngineName" = "native"
    complete: bool = True
    refuse_unfit: bool = True
    """Whether a volume with no text or no page breaks is a failure, or only a warning."""

    def digest(self) -> str:
        """Differs if anything does that a result depends on, apart from the pages."""
        state = hashlib.sha256(f"{__version__} {replace(self, model=None, labels=None)}".encode())
        model = locate(self.model).read_bytes() if self.model else b""
        labels = File(self.labels).read() if self.labels else b""
        for content in (model, labels):
            state.update(hashlib.sha256(content).digest())
        return state.hexdigest()


@dataclass
class Report:
    """What became of one item. It is stored as JSON."""

    source: str
    pages: int = 0
    documents: list[str] = field(default_factory=list)
    failures: list[tuple[str | None, str]] = field(default_factory=list)
    """The document, or None for the whole item, and what went wrong."""
    matched: list[str] = field(default_factory=list)
    """The documents of which the table of labels says something."""
    labels: list[str] = field(default_factory=list)
    """Those that the pages had before the label map."""
    known: int = 0
    """How many pages have evidence."""
    absent: dict[str, str] | None = None
    """As in `Selection`."""
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class LoadedJob:
    job: Job
    model: "PageModel | None"
    given: Annotations | None

    @classmethod
    def of(cls, job: Job, digest: str) -> "LoadedJob":
        """Open the job's files, and make sure that they are the ones that the run began with."""
        model = load_page_model(job.model) if job.model else None
        given = read_corrections(job.labels) if job.labels else None
        if job.digest() != digest:
            raise SettingError(
                "the model or the table of labels changed during the run, or a worker has another "
                "version of them or of pgm-pages"
            )
        return cls(job, model, given)

    def relabelled(self, pages: pd.DataFrame, report: Report) -> pd.DataFrame:
        """The pages with their final `label` and any `KNOWN`. What matched goes in the report."""
        job, given = self.job, None
        if self.given is not None and (matched := self.given.among(pages["document"].unique())):
            report.matched += matched
            given = self.given.column(pages, self._categories(pages))
            pages = self.given.applied(pages, self._categories(pages))
            if self.model is not None and self.given.has_starts:
                pages[STARTS] = self.given.structure(pages)["start"]
        if job.label_map:
            report.labels += map(str, labels_in(pages))
            pages = map_labels(pages, dict(job.label_map))
        if self.model is not None and (job.evidence or given is not None):
            known = pages[column_named(pages, job.evidence)] if job.evidence else None
            if given is not None:
                others = None if known is None else known.astype(object)
                known = pages["label"].astype(object).where(given.notna(), others)
            pages = pages.assign(**{KNOWN: known})
            report.known += int(pages[KNOWN].count())
        return pages

    def result(self, pages: pd.DataFrame) -> pd.DataFrame:
        """A row for each page, under that page's index."""
        if self.model is None:
            return pages
        from pgm_pages.features.pages import printed_pages
        from pgm_pages.sequence.labelling import classify
        from pgm_pages.sequence.outlining import outline

        job = self.job
        evidence, starts = (name if name in pages else None for name in (KNOWN, STARTS))
        settings = evidence, job.engine, job.complete, starts
        if not job.outline:
            return classify(self.model, pages, *settings)
        sections = outline(self.model, pages, *settings)
        if job.page_labels:
            rows = classify(self.model, pages.assign(printed_page=printed_pages(pages)), *settings)
        else:
            rows = pages[["document", "page"]].take(Documents.of(pages).rows)
            rows.attrs = sections.attrs
        return with_outline(rows, self.given.outline(sections, pages) if self.given else sections)

    def _categories(self, pages: pd.DataFrame) -> list[Category]:
        if self.model is not None:
            return self.model.grammar.categories
        return encode_labels(pages["label"])[1] if "label" in pages else []
