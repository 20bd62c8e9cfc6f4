"""Pages as they would be if one word had never been printed on them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from pgm_pages.documents.table import Documents
from pgm_pages.errors import InputError
from pgm_pages.features.alphabet import Alphabet
from pgm_pages.features.tokens import spans, tokenize
from pgm_pages.features.vocabulary import Vocabulary


def without_word(
    documents: Documents, word: str, vocabulary: Vocabulary | None, page: int | None
) -> Documents:
    """One document less every form of a word that is the same term, on one page or on all."""
    erase = cache(_eraser(str(word), vocabulary))
    texts, counts = documents.texts.to_pylist(), documents.counts.to_pylist()
    before = [*texts], [*counts]
    for t in range(len(documents)) if page is None else [documents.position(page)]:
        texts[t] = texts[t] and erase(texts[t])
        counts[t] = counts[t] and [(erase(key), count) for key, count in counts[t]]
    if (texts, counts) == before:
        place = f"document {documents.names[0]!r}" if page is None else f"page {page}"
        raise InputError(f"{place} does not have the word {word!r}")
    own = documents.detached()
    return replace(own, table=own.table.assign(text=texts, counts=counts))


def _eraser(word: str, vocabulary: Vocabulary | None) -> Callable[[str], str]:
    if isinstance(vocabulary, Alphabet):
        symbol = vocabulary.column(word)

        def without_symbol(text: str) -> str:
            read = vocabulary.read(text)
            kept = (vocabulary.terms[column] for column in read if column != symbol)
            return " ".join(kept) if symbol in read else text

        return without_symbol
    if len(folded := tokenize([word]).lists()[0]) != 1:
        raise InputError(f"{word!r} is not one word")

    def terms(words: list[str]) -> list[int | str]:
        """A word that the vocabulary lacks stands for itself: it may still be in a heading."""
        columns = vocabulary.columns(words).tolist() if vocabulary and words else [-1] * len(words)
        return [own if column < 0 else column for own, column in zip(words, columns, strict=True)]

    def erased(text: str) -> str:
        found = spans(text)
        *present, wanted = terms([*(own for _, _, own in found), *folded])
        for (start, end, _), term in zip(found[::-1], present[::-1], strict=True):
            if term == wanted:
                text = text[:start] + text[end:]
        return text

    return erased
