"""What the page says beside the slider when it, or a part of the search, has no effect."""

from typing import NamedTuple

from lookalike.ranking.query import Mark, Method, Query


class SliderNote(NamedTuple):
    text: str
    idle: bool = False  # true only until the next pick


def slider_note(query: Query, *, undone: bool) -> SliderNote | None:
    if query.method in (Method.QBSE, Method.RIS):
        return SliderNote("No effect with this way of matching.")
    picks = query.latest_marks() | dict.fromkeys(query.latest_boxes(), Mark.CONTENT)  # a part has no colours
    marks = {*picks.values(), *(example.mark for example in query.examples)}
    content = {"words": query.phrase is not None, "content picks": Mark.CONTENT in marks}
    colour = {"colours": bool(query.palette or query.canvas), "colour picks": Mark.COLOUR in marks}
    if not (marks & {Mark.LIKE, Mark.UNLIKE} or (any(content.values()) and any(colour.values()))):
        if undone:
            return SliderNote("No effect until you re-rank these picks.", idle=True)
        lacking = "" if not marks else " for colours" if any(content.values()) else " for content"
        return SliderNote(f"No effect until you pick a picture{lacking}.", idle=True)
    ignored = [name for name, given in {0.0: content, 1.0: colour}.get(query.weight, {}).items() if given]
    return SliderNote(f"Your {' and '.join(ignored)} play no part at this end.") if ignored else None
