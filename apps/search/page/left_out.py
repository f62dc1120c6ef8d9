"""What the page says of a value that a search goes on without."""

from django.utils.text import Truncator

from apps.search.query.values import MAX_EXAMPLES, MAX_LIMIT

DATE, PIXELS = "It must be a date with a four-digit year.", "It must be a whole number of pixels."
# By the name in the address: what a searcher calls the value, and what is expected of it.
TERMS = {
    "lambda": ("slider position", "It must be from 0 to 1."),
    "method": ("way of matching", "The choices are under View."),
    "goal": ("kind of search", "The choices are under View."),
    "sort": ("order", "It must be best, newest or oldest."),
    "at": ("place on the timeline", DATE),
    "year": ("year", "It must be a whole number up to 9999."),
    "min_rating": ("rating", "It must be from 1 to 5 stars."),
    "colour_label": ("colour label", ""),
    "why": ("setting for showing reasons", ""),
    "n": ("number of results at a time", f"It must be from 1 to {MAX_LIMIT:,}."),
    "pages": ("number of pages", ""),
    "example": ("example", f"A search takes up to {MAX_EXAMPLES} pictures, or parts of them."),
    "paint": ("colour", ""),
    "amount": ("amount of colour", "It must be 1, 2 or 3."),
    "cell": ("painted colour", ""),
    "round": ("pick", "It is not a picture's number."),
    "part": ("part of a picture", "Its box must lie inside the picture, and have some width and height."),
    "orientation": ("shape", "The choices are under Filters."),
    "min_width": ("least width", PIXELS),
    "min_height": ("least height", PIXELS),
    "date_from": ("start date", DATE),
    "date_to": ("end date", DATE),
    "tone": ("tone", "The choices are under Filters."),
    "main_colour": ("main colour", "The choices are under Filters."),
    "not_in_shortlist": ("shortlist", ""),
    "until_entry": ("place in the shortlist", ""),
}


def left_out(name: str, value: object, reason: str = "") -> str:
    title, expected = TERMS.get(name, (name, ""))
    shown = Truncator(str(value).replace("\0", "")).chars(40)
    return f"The {title} “{shown}” was left out. {reason or expected}".strip()
