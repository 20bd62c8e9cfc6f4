"""The page classifier: training, posteriors, outlines and evaluation."""
