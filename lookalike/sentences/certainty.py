"""Judging from its neighbours whether a word is a filter or a description: "in Turkey", or "a turkey"."""

import re
from collections.abc import Collection
from dataclasses import replace

from lookalike.sentences.dates import MONTHS
from lookalike.sentences.english import PICTURES, TAKEN, Words, is_ordinary
from lookalike.sentences.parts import Certainty, Kind, Part, Vocabulary
from lookalike.sentences.ratings import LABEL_COLOURS, PRAISE

WEAK, STRONG = 1, 2
_WHOSE = "(?: (?:the|my|our|an?|his|her))?"
# What comes before a word of each kind: first what suggests that kind, then what leaves no doubt.
CUES = {
    Kind.DATE: (
        "(?:in|at|on|during|from)(?: the)?",
        f"(?:{TAKEN}|{PICTURES}) (?:in|on|at|during|from)(?: the)?|every",
    ),
    Kind.PLACE: (
        f"(?:in|at|near|from|around|outside)(?: the)?|{PICTURES} of",
        f"(?:{TAKEN}|{PICTURES}) (?:in|at|near|from)(?: the)?|(?:trip|visit)s? to",
    ),
    Kind.CAMERA: ("(?:on|with|from|using)(?: the| my| our)?", f"{TAKEN} (?:on|with|using|by){_WHOSE}"),
    Kind.LENS: (f"(?:on|with|from|using|at){_WHOSE}", f"{TAKEN} (?:on|with|using|at){_WHOSE}"),
    Kind.PERSON: (f"with|without|{PICTURES} of", "featuring"),
    Kind.CREATOR: ("by", f"(?:{TAKEN}|{PICTURES}) by|photographer"),
    Kind.KEYWORD: ("(?!)", "(?:tagged|keyworded)(?: with| as)?|keywords?"),
    Kind.NAME: (
        "from(?: the)?|at the",
        f"(?:in|at|on|from) (?:my|our)|during{_WHOSE}|(?:{TAKEN}|{PICTURES}) (?:at|on|from){_WHOSE}"
        "|called|named|(?:en)?titled|captioned",
    ),
}
# What may follow it, as a weak cue that leaves with it.
TRAILING = {
    Kind.CAMERA: {"camera", "cameras", "phone"},
    Kind.LENS: {"lens", "lenses", "prime", "zoom"},
    Kind.PERSON: {"family"},
}
GIVES_WAY = {Kind.LENS: Kind.CAMERA, Kind.CREATOR: Kind.PERSON}  # where no cue tells them apart
STARRED_THINGS = {"hotel", "hotels", "restaurant", "resort", "general", "review", "flag", "logo"}
DESCRIPTION = Certainty.UNLIKELY - 1  # and so no part at all
_CUES = {kind: [re.compile(f"(?:^| )(?:{each})$") for each in pair] for kind, pair in CUES.items()}


def cue_for(kind: Kind, part: Part, words: Words) -> int:
    before = words.run(part.start - 4, part.start)
    strengths = [strength for strength, cue in enumerate(_CUES.get(kind, ()), WEAK) if cue.search(before)]
    return min(STRONG, max(strengths, default=0) + (words[part.stop] in TRAILING.get(kind, ())))


def judged(part: Part, words: Words, settled: Collection[int], vocabulary: Vocabulary) -> Part | None:
    """With the kinds that its cue allows, and its certainty. `settled` words are dates and ratings."""
    cues = {term.kind: cue_for(term.kind, part, words) * (term.kind != Kind.NAME) for term in part.terms}
    cue = max(cues.values())
    kinds = {kind for kind in cues if cues[kind] == cue or kind == Kind.KEYWORD}
    kinds |= {part.kind} if part.start in settled else set()  # "photos of May 2021" may still be a date
    kinds = {kind for kind in kinds if GIVES_WAY.get(kind) not in kinds}
    part = replace(part, terms=tuple(term for term in part.terms if term.kind in kinds))
    others, prose = context_of(part, words, settled)
    key = words.run(part.start, part.stop)
    if part.start in settled:
        points = _of_date(part, words, cue) if part.kind == Kind.DATE else _of_rating(part, words)
    elif cue == STRONG or (cue and key in MONTHS):
        points = Certainty.SURE
    elif kinds <= {Kind.KEYWORD, Kind.NAME}:
        points = _of_keyword(part, words, others, prose, vocabulary)
    elif kinds == {Kind.DATE}:
        points = _of_time_of_year(part, words, cue, prose)
    elif is_ordinary(key) and not (len(part.span) > 1 and Kind.PERSON in kinds):
        points = _of_word(part, words, cue, prose)
    else:
        points = _of_name(part, words, cue, prose)
    if points <= DESCRIPTION:
        return None
    stop = part.stop + (words[part.stop] in TRAILING.get(part.kind, ()))
    return replace(part, stop=stop, certainty=Certainty(min(points, Certainty.SURE)))


def context_of(part: Part, words: Words, settled: Collection[int]) -> tuple[int, int]:
    """How many other words describe, and from 0 to 2 how much that reads like a caption, with few filters."""
    others = sum(
        words.is_content(at) for at in range(len(words)) if at not in settled and at not in part.span
    )
    return others, (others > 2) + (others > 1 and not {"a", "an"}.isdisjoint(words.keys))


def _of_rating(part: Part, words: Words) -> int:
    """Also of a colour label. "A flag with five stars" may show them."""
    if re.fullmatch(PRAISE, words.run(part.start, part.stop)):  # but not "her favourite toy"
        is_mine = part.start == 0 or words[part.start - 1] in ("my", "our", "the")
        is_mine = is_mine or words[part.stop - 1].endswith("s")
        return Certainty.EVEN if is_mine else DESCRIPTION
    if words[part.stop] in STARRED_THINGS:
        return Certainty.EVEN
    is_in_words = re.fullmatch("[a-z]+ (?:stars?|label)", words.run(part.start, part.stop))
    return Certainty.LIKELY if is_in_words and words[part.start - 1] in ("with", "a") else Certainty.SURE


def _of_date(part: Part, words: Words, cue: int) -> int:
    """A year or a decade by itself may be a number, a title or a style: "1984", "a 1950s car"."""
    text = words.run(part.start, part.stop)
    if cue == STRONG or not re.fullmatch(r"'?\d+'?s?|[a-z]+ies", text):
        return Certainty.SURE
    if len(words) == 1 or words[part.start - 1] in ("a", "an", "number", "no", "his", "her", "their"):
        return Certainty.EVEN
    is_attribute = words.is_content(part.stop) and part.start == 0
    return Certainty.SURE if text.isdecimal() and not is_attribute else Certainty.LIKELY


def _of_time_of_year(part: Part, words: Words, cue: int, prose: int) -> int:
    key = words.run(part.start, part.stop)
    if key in MONTHS and len(key) < len("june") and key != "may":  # "mar" needs a cue or a number
        return DESCRIPTION
    if key in MONTHS and (words.is_capital(part.start) or not is_ordinary(key)):
        return Certainty.LIKELY
    if cue:  # "in the spring", but "in the spring grass"
        return Certainty.LIKELY - prose - 2 * words.is_content(part.stop)
    return Certainty.EVEN - prose - words.has_article(part.start)


def _of_keyword(part: Part, words: Words, others: int, prose: int, vocabulary: Vocabulary) -> int:
    """Only some pictures of a visible thing carry its name, but all of the Hansens' may be expected to."""
    key, is_capital = words.run(part.start, part.stop), words.is_capital(part.start)
    doubt = 0 if is_capital or (part.start == 0 and not is_ordinary(key)) else prose
    if doubt or not others or words.has_article(part.start):
        return Certainty.EVEN - doubt
    return Certainty.EVEN if vocabulary.is_visible(words.name(part.start, part.stop)) else Certainty.LIKELY


def _of_name(part: Part, words: Words, cue: int, prose: int) -> int:
    """Of one that no dictionary has. It may still describe: "a London bus", "holding an iPhone"."""
    if words.has_article(part.start) and not cue:
        return Certainty.EVEN - prose // 2
    is_specific = len(part.span) > 1 or re.search(r"\d", words[part.start])
    return Certainty.SURE if (cue and prose < 2) or (is_specific and not prose) else Certainty.LIKELY


def _of_word(part: Part, words: Words, cue: int, prose: int) -> int:
    """Of a name that is also an ordinary word."""
    is_attribute = words.is_content(part.stop)
    if words.is_capital(part.start):
        return Certainty.LIKELY + cue - words.has_article(part.start) - (is_attribute and prose > 1)
    if cue and not is_attribute and words[part.start] not in LABEL_COLOURS and words[part.start - 1] != "of":
        return Certainty.LIKELY - prose
    is_subject = not is_attribute or words[part.stop].endswith("ing") or words.each[part.start].is_possessive
    if part.kind == Kind.PERSON and part.start == 0 and is_subject:  # "Rose riding a horse on a beach"
        return Certainty.EVEN
    is_modified = words.is_content(part.start - 1) and not words[part.start - 1].endswith("s")
    is_in_phrase = (is_attribute or is_modified) and not words.each[part.start].is_capital  # "orange cat"
    return Certainty.EVEN - prose - (is_in_phrase or words.has_article(part.start))
