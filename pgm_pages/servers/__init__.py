"""Thin adapters that put the library behind HTTP."""
