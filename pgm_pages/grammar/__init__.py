"""The transition graph: which kinds of page may follow which, and how often."""

from pgm_pages.grammar.graph import END, START, Boundary, Grammar, State

__all__ = ["END", "START", "Boundary", "Grammar", "State"]
