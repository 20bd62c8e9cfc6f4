"""One document's evidence, arranged as the observed nodes of its pgmpy network."""

from dataclasses import replace

import numpy as np

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages.errors import InputError
from pgm_pages.network.chains import Observations, unrolled_network
from pgm_pages.network.cpds import Unrolled
from pgm_pages.sequence.model import PageModel
from pgm_pages.sequence.scores import PageScores


def unroll(
    model: PageModel,
    scores: PageScores,
    known: Floats | None,
    starts: Ints | None,
    words: bool,
    sources: bool,
    switch: bool,
) -> Unrolled:
    template, trellis = model.template, model.trellis(scores, starts)
    switch = switch and (model.switch is not None or starts is not None)
    template = replace(template, switch=model.start_prior if switch else None)
    counts = None
    if words:
        if template.words is None or model.evidence_weight != 1:
            raise InputError("word nodes need a generative model with evidence_weight=1")
        counts = scores.features.counts(model.require_words().vocabulary)
    potentials: dict[str, dict[str, Floats]] = {}
    if sources:
        for source, on, weighted in scores.weighted():
            if not (words and source is model.words):
                scaled = (
                    model.evidence_weight * weighted.astype(float)
                    if model.evidence_weight
                    else np.zeros(weighted.shape)
                )
                potentials.setdefault(source.name, {})[on] = scaled
    else:
        page, change = model.evidence(scores) if switch else trellis.evidence
        if words and len(model.sources) > 1:
            others = scores.without(model.sources.index(model.require_words()))
            potentials["D"] = {"page": model.evidence(others).page}
        elif not words:
            potentials["D"] = {"page": page}
        if change is not None:
            potentials["H"] = {"change": change}
        if switch and model.switch:
            potentials["S"] = {"start": np.log(model.start_likelihoods(scores, None)[:, 1:])}
    return unrolled_network(
        template, Observations(trellis, potentials, known, starts if switch else None, counts)
    )
