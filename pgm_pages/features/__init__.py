"""From text to numbers: words, counts, vocabularies, layout and headings. Nothing of chains."""
