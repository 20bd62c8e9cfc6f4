"""Catalogue records: texts with their classes to learn from, and texts to rank."""
