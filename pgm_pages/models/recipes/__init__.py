"""How each bundled model is made: `python -m pgm_pages.models.recipes.NAME` rebuilds it."""
