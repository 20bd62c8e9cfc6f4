"""The models as pgmpy networks. This is the only place that imports pgmpy, which takes seconds."""
