"""Labelled pages to learn on: an invented magazine that ships, and a real one to download."""

from pgm_pages.datasets.lantern import demo, demo_model
from pgm_pages.datasets.missionary import fetch_missionary, load_missionary

__all__ = ["demo", "demo_model", "fetch_missionary", "load_missionary"]
