"""Lists in a sentence, such as "Spain, Peru or Kenya", of which the collection may have only some."""

from collections.abc import Iterator
from dataclasses import replace

from lookalike.places import names_for
from lookalike.sentences.certainty import cue_for
from lookalike.sentences.english import Words, is_ordinary
from lookalike.sentences.parts import Certainty, Kind, Part, Term

SEVERAL_EACH = {Kind.PERSON, Kind.KEYWORD, Kind.NAME}  # so "and" means both. For other kinds, it means either
WRITTEN = {Kind.KEYWORD, Kind.NAME}  # which stay doubtful in a list
NAMED = {Kind.PLACE, Kind.CAMERA, Kind.LENS, Kind.PERSON, Kind.CREATOR}
MOST_WORDS = 3  # of a name that the collection lacks


def listed(parts: list[Part], words: Words) -> list[Part]:
    """Joins "Spain or Portugal" and "Paris, France". Each of a list makes the others surer."""
    joined: list[Part] = []
    for part in sorted([*parts, *_absent(parts, words)], key=lambda part: part.start):
        if not joined:
            joined.append(part)
            continue
        last = joined[-1]
        links = set(words.keys[last.stop : part.start])
        links -= {"in", "from", "by", "on", "the", "with"} if links & {"or", "and"} else set()
        if last.kind != part.kind:  # "5 stars or tagged portfolio"
            if links - {",", "tagged", "at"} == {"or"}:
                certainty = min(last.certainty, part.certainty)
                part = Part(joined.pop().start, part.stop, last.terms + part.terms, certainty)
            joined.append(part)
            continue
        is_nested = part.kind == Kind.PLACE and links <= {","}
        certainty = max(last.certainty, part.certainty)
        certainty = (
            Certainty.SURE if certainty == Certainty.LIKELY and part.kind not in WRITTEN else certainty
        )
        if not (is_nested or (links and links <= {"or", "nor", "and", ","})):
            joined.append(part)
        elif part.kind not in SEVERAL_EACH or links & {"or", "nor"}:
            joined[-1] = Part(last.start, part.stop, last.terms + part.terms, certainty, is_nested=is_nested)
        else:
            pair = [last, part]
            joined[-1:] = (
                [replace(each, certainty=certainty) for each in pair] if part.kind == Kind.PERSON else pair
            )
    return joined


def _absent(parts: list[Part], words: Words) -> Iterator[Part]:
    """The names in a list that no picture has. Left as words, they would be looked for in the pictures."""
    taken = {at for part in parts for at in part.span}
    for part in parts:
        for step in (-1, 1) if part.kind in NAMED else ():
            last, found, links = part, list[Part](), set[str]()
            while beside := _beside(last, step, words, taken):
                last, link = beside
                found.append(last)
                links |= link
            # A comma alone makes no list: "Paris, Texas".
            if links - {","} or (step < 0 and {words[part.stop], words[part.stop + 1]} & {"or", "and"}):
                taken.update(at for each in found for at in each.span)
                yield from found


def _beside(part: Part, step: int, words: Words, taken: set[int]) -> tuple[Part, set[str]] | None:
    """The list's next name in that direction, and the words that link it."""
    at, links = part.stop if step > 0 else part.start - 1, set[str]()
    while words[at] in (",", "or", "nor", "and", "in", "the"):
        links.add(words[at])
        at += step
    links -= {"in", "the"} if links - {",", "in", "the"} else set()
    is_choice = bool(links & {"or", "nor"})
    if not links or links & {"in", "the"} or (part.kind != Kind.PLACE and not is_choice):
        return None
    for count in range(MOST_WORDS, 0, -1):
        span = range(at, at + count) if step > 0 else range(at + 1 - count, at + 1)
        if not (words.is_content(span[0]) and words.is_content(span[-1]) and taken.isdisjoint(span)):
            continue
        name, key = words.name(span.start, span.stop), words.run(span.start, span.stop)
        found = Part(span.start, span.stop, (Term(part.kind, name, mentions=(name,)),), part.certainty)
        is_name = all(map(words.is_capital, span)) or (count == 1 and not is_ordinary(key))
        if part.kind == Kind.PLACE and (is_name or is_choice or count > 1) and names_for(name):
            is_cued = cue_for(Kind.PLACE, found, words) and is_name
            return replace(
                found, certainty=max(part.certainty, Certainty.LIKELY)
            ) if is_cued else found, links
        if is_name and is_choice and part.certainty > Certainty.EVEN:
            return found, links
    return None
