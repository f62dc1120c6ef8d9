"""How far "no", "not" and "without" reach: over the part that follows, or else to the next phrase."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from lookalike.sentences.certainty import cue_for
from lookalike.sentences.english import LEADING, Words
from lookalike.sentences.parts import Certainty, Kind, Part, Term, Vocabulary

NEGATION = re.compile(
    r"(?:no|not(?: including)?|neither|nor|without|w/o|except(?: for)?|excluding|exclude|minus|other than"
    r"|apart from|(?:are|is|was|were|do|does)n't(?: show)?|non|(?:anything|everything|anywhere|all) but)(?= )"
)
NOBODY = re.compile(r"(?:nobody|no[ -]one|without any(?:one|body))\b")
NOWHERE = re.compile(
    r"(?:visible|(?:in|on|around|\w+ing) (?:it|them|sight|view|the (?:picture|frame|photo|background))"
    r"|(?:around|there|\w+ing)$)\b"
)
# After "no" or "not", these more often name a sign or a saying than what is to be left out.
SAYINGS = re.compile(
    r"\b(?:signs?|allowed|parking|entry|smoking|trespassing|enter|disturb|vacancy|outlet|turns?|\d+)\b"
)
QUOTING = {"a", "the", "says", "saying", "reads", "do", "forget"}  # and so do these, before it
IDIOMS = re.compile(r"(?:far|only|just|yet|longer|quite|very|too|so|much|more|man land|idea)\b")


def with_negations(parts: list[Part], words: Words, vocabulary: Vocabulary) -> list[Part]:
    """Of the `parts` that start at one word, the last counts."""
    starts = {part.start: part for part in parts}
    at, found = 0, []
    while at < len(words):
        text = words.run(at, at + 4)
        if at in starts:
            found.append(starts[at])
        elif nobody := NOBODY.match(text):
            found.append(_of_content(words, at, at + len(nobody[0].split()), "people"))
        elif text.startswith("non-") and len(words[at]) > len("non-"):
            found.append(_prefixed(words, at, vocabulary))
        elif negation := NEGATION.match(text):
            found += _negated(words, at, at + len(negation[0].split()), starts)
        elif outside := re.match("outside(?: of)?(?: the)? ", text):  # "a cat outside" negates nothing
            place = starts.get(at + len(outside[0].split()))
            if place and place.kind == Kind.PLACE and not place.is_doubtful:
                found.append(replace(place, start=at, is_negated=True))
        at = max(at + 1, found[-1].stop if found else 0)
    return found


def _prefixed(words: Words, at: int, vocabulary: Vocabulary) -> Part:
    name = words.typed(at, at + 1)[len("non-") :]
    if terms := tuple(term for term in vocabulary.meant_by(name) if term.kind != Kind.KEYWORD):
        return Part(at, at + 1, terms, is_negated=True)
    return _of_content(words, at, at + 1, name, is_saying=bool(SAYINGS.search(name)))


def _negated(words: Words, start: int, first: int, starts: Mapping[int, Part]) -> Iterator[Part]:
    """The negation runs from `start` up to `first`. It carries through "no dogs, cats or horses"."""
    at, negation = first, words[first - 1]
    while at not in starts and words[at] not in (",", "and", "but") and LEADING.fullmatch(words[at]):
        at += 1
    if (part := starts.get(at)) and _is_filter(part, words, negation):
        found = replace(part, start=start, is_negated=True, certainty=Certainty.SURE)
    elif (stop := _end_of_thing(words, at, starts)) > at and not IDIOMS.match(words.run(first, first + 2)):
        is_said = words[start - 1] in QUOTING or bool(SAYINGS.search(words.run(at, stop)))
        is_own = False
        if part and part.kind in (Kind.KEYWORD, Kind.NAME) and part.stop >= stop:
            is_several = not {"or", "nor"}.isdisjoint(words.keys[stop : part.stop])
            is_own, stop = True, stop if is_several else part.stop
        found = _of_content(words, start, stop, words.typed(at, stop), is_said and negation in ("no", "not"))
        if part and is_own:
            found = replace(found, terms=(replace(found.terms[0], names=(part.title,)),))
    else:
        return
    yield found
    link, after = words[found.stop], found.stop + 1
    is_list = link == "," and not {"or", "nor"}.isdisjoint(words.keys[after + 1 : after + 4])
    is_pair = link == "and" and words.is_content(after) and not words[after].endswith("ing")
    other = starts.get(after)
    is_alike = other is None or other.kind == found.kind or other.certainty <= Certainty.EVEN
    goes_on = link in ("or", "nor") or ((is_list or is_pair) and is_alike)
    if goes_on and not NEGATION.match(words.run(after, after + 3)):
        yield from _negated(words, found.stop, after, starts)


def _is_filter(part: Part, words: Words, negation: str) -> bool:
    """Leaving out a thing also leaves out the pictures that have it for a keyword."""
    if part.kind in (Kind.KEYWORD, Kind.NAME):
        is_event = bool(cue_for(Kind.NAME, part, words)) and part.certainty > Certainty.EVEN
        return is_event or not part.is_doubtful or bool(cue_for(Kind.KEYWORD, part, words))
    if negation == "no" and part.kind != Kind.PERSON:
        return part.certainty > Certainty.EVEN
    is_thing = words.is_content(part.stop) or words.has_article(part.start)
    return part.certainty > Certainty.EVEN or (not is_thing and negation != "no")


def _end_of_thing(words: Words, first: int, starts: Mapping[int, Part]) -> int:
    def continues(at: int) -> bool:
        if at in starts and starts[at].certainty > Certainty.EVEN:
            return False
        if words.run(at - 1, at + 2) == "black and white":
            return True
        if words[at] in ("a", "an", "the", "any"):  # "not wearing a hat"
            return words[at - 1].endswith("ing") and words.is_content(at + 1)
        is_verb = words[at].endswith("ing") and bool(words[at + 1]) and not words.is_content(at + 1)
        return words.is_content(at) and not is_verb and not NEGATION.match(f"{words[at]} ")

    stop = first + words.is_content(first)
    while stop > first and continues(stop):
        stop += 1
    return stop


def _of_content(words: Words, start: int, stop: int, thing: str, is_saying: bool = False) -> Part:
    if nowhere := NOWHERE.match(words.run(stop, stop + 3)):
        stop += len(nowhere[0].split())
    term = Term(Kind.CONTENT, thing.strip('"“”„'))
    return Part(start, stop, (term,), Certainty.UNLIKELY if is_saying else Certainty.SURE, is_negated=True)
