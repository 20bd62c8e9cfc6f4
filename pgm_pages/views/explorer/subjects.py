"""A pasted text: its ranked categories, and each word's contribution to one of them."""

from typing import TYPE_CHECKING

from pgm_pages.errors import InputError
from pgm_pages.views.explorer.beliefs import Json
from pgm_pages.views.explorer.page_view import Mark, pieces
from pgm_pages.views.text_metrics import counted

if TYPE_CHECKING:
    from pgm_pages.ranking.ranker import CategoryRanker

MAX_CHARACTERS = 200_000

_RANKED = 10


def subjects_view(ranker: "CategoryRanker", text: str, chosen: int | None) -> Json:
    """`chosen` is a position in `ranker.classes_`, and by default the first in the ranking."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    ranked = ranker.rank(text, _RANKED)
    known = int(ranked["known_words"].iloc[0])
    if not known:
        note = "The model knows none of these words." if text.strip() else ""
        return {"ranking": [], "chosen": None, "text": [text], "note": note}
    categories, captions = ranker.classes_.tolist(), ranker.captions_.tolist()
    order = [categories.index(category) for category in ranked["category"]]
    chosen = chosen if chosen in order else order[0]
    words = ranker.explain_spans(text, categories[chosen])
    places = zip(words["start"], words["end"], words["contribution"], strict=True)
    return {
        "ranking": [
            {"index": k, "name": str(categories[k]), "title": captions[k], "probability": p}
            for k, p in zip(order, ranked["probability"], strict=True)
        ],
        "chosen": chosen,
        "text": pieces(text, (Mark(*place, "word") for place in places)),
        "note": f"From {counted(known, 'known word')}. Choose a category to see why.",
    }
