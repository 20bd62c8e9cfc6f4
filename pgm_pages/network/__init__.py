"""The models as pgmpy networks. This is the only place that imports pgmpy, which takes seconds."""

import warnings

with warnings.catch_warnings():
    # As it is imported, pgmpy warns of its own deprecated modules and of notebook widgets.
    warnings.simplefilter("ignore")
    import pgmpy.inference  # noqa: F401
