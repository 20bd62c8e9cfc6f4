"""Labelled pages to learn on."""

from pgm_pages.datasets.lantern import demo, demo_model

__all__ = ["demo", "demo_model"]
