"""Reading a searcher's words: concepts, free text, exact words, exclusions, and colours."""

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from apps.indexing.derive.columns import concept_key
from apps.indexing.derive.labellers import NEEDS_LABELS
from apps.indexing.generations import Generation
from apps.library import fulltext
from apps.library.identifiers import is_file_name, is_identifier, might_identify
from apps.search.query.corpus import Corpus, Member, joined
from apps.search.query.writing import Written, spelling_out, written_in
from lookalike import colour
from lookalike.arrays import Flags, Floats, Integers
from lookalike.errors import UserError
from lookalike.ranking.ann.estimates import PerImage, derived, roughly
from lookalike.ranking.exact_matches import with_exact_words, with_gains, with_whole_words, with_written_words
from lookalike.ranking.presence import LIKELY, PLAINLY
from lookalike.semantics.zero_shot import TextMatch
from lookalike.sentences.english import singulars
from lookalike.writing.terms import Term

SUGGESTIONS = 5
MOST_TERMS = 10
NO_EVIDENCE = -100.0  # for free text, where no model can look
TOGETHER = 1.0  # the evidence that a second thing must add to a picture's, to count as being there
_MARKS = ' ,"“”„'
_QUOTED = re.compile(r'["“„]([^"“”]+)["”“]')
_HEX = re.compile(r"(?<![^\s,])#([0-9a-f]{6}|[0-9a-f]{3})(?![^\s,])", re.IGNORECASE)
_RANGE = re.compile(r"(?<!\S)(\d{4}) -(\d{4})(?![^\s,])")  # "2015 -2018" leaves nothing out
_DATE = r"(?:1[89]|20)\d\d(?:s|(?:[-–/]\d{1,4}){0,2})(?![^\s,])"  # and no other number
_EXCLUSION = re.compile(
    rf'(?<!\S)-(?:["“„]([^"“”]+)["”“]|(#?[^\W\d][^\s,]*|#?\d+[^\W\d][^\s,]+|[#0]\d{{3,}}|{_DATE}))'
)
_RUN_ON = re.compile(r'(?<!\S)-(\w[^\s,"“”„]*(?: +\w[^\s,"“”„]*){1,3})')  # as far as a name may reach


class UnknownConceptError(UserError):
    def __init__(self, text: str, concepts: Iterable[str], lack: str = "This collection has no") -> None:
        names = {concept_key(name): name for name in concepts}
        self.text = text
        self.complaint = f"{lack} concept “{text}”." if names else NEEDS_LABELS
        self.suggestions = [names[key] for key in _nearest_spellings(concept_key(text), list(names))]
        advice = f" The nearest are: {', '.join(self.suggestions)}." if names else ""
        super().__init__(self.complaint + advice)


@dataclass(frozen=True)
class Meaning:
    """What some words ask of a corpus's n images."""

    concepts: list[str]  # the keys of those that the words name
    match: PerImage  # (n,) in [0, 1]
    strong: Flags  # the images for which there is real evidence
    named: Flags | None = None  # the images whose name or metadata has the words
    identified: Flags | None = None  # and those that the words identify exactly, if any
    is_name: bool = False  # and so nothing can come close to it
    sought: tuple[Term, ...] = ()  # what was found written in some of them, to be highlighted
    described: str = ""  # the free text that the model looked for


def split_signs(
    corpus: Corpus, text: str, is_name: Callable[[str], bool]
) -> tuple[str, list[str], list[str]]:
    """The text that is wanted, the words after a minus, and the colours as "#rrggbb".

    A minus takes several words without quotation marks if they are one name, as in "-New York".
    """

    def quoting(found: re.Match[str]) -> str:
        words = found[1].split()
        for count in range(len(words), 1, -1):
            if is_name(name := " ".join(words[:count])):
                return " ".join([f'-"{name}"', *words[count:]])
        return found[0]

    unwanted: list[str] = []
    colours: list[str] = []
    # "Trip -final.jpg" and "#123" may be what a picture is called.
    if (_EXCLUSION.search(text) or _HEX.search(text)) and not identified_by(
        corpus, _QUOTED.sub(r"\1", text)
    ).any():
        text = _RUN_ON.sub(quoting, _RANGE.sub(r"\1-\2", text), count=MOST_TERMS)
        unwanted = [quoted or word for quoted, word in _EXCLUSION.findall(text)]
        colours = list(map(_in_full, _HEX.findall(text)))
        text = wanted_words(text)
    if max(len(unwanted), len(colours)) > MOST_TERMS:
        raise UserError(f"A search may exclude at most {MOST_TERMS} words, and name as many colours.")
    return " ".join(re.sub(r"^\s*['‘](.+)['’]\s*$", r'"\1"', text).split()), unwanted, colours


def has_words(text: str) -> bool:
    return bool(text.strip(_MARKS))


def of_chosen(corpus: Corpus, concept: str) -> Meaning:
    return _end_to_end(corpus.each(partial(_of_concept, concept)))


def wanted_words(text: str) -> str:
    return _HEX.sub(" ", _EXCLUSION.sub(" ", text))


def meaning_of(corpus: Corpus, typed: str, *, may_be_unknown: bool = False) -> Meaning:
    """Words that nothing knows are an error, unless they `may_be_unknown`: then nothing matches."""
    written = written_in(corpus, typed)
    meaning = _unwritten(corpus, typed, may_be_unknown or written.is_found)
    return _with_writing(corpus, meaning, written) if written.sought else meaning


def _with_writing(corpus: Corpus, meaning: Meaning, written: Written) -> Meaning:
    """Text comes after the pictures that clearly show a thing, unless it is the text that was asked for.

    It never comes before a picture whose name or metadata has the words.
    """
    text, match, strong = written.whole.text, meaning.match, meaning.strong
    is_open = written.is_found and not (written.is_literal or meaning.concepts)
    views = [view for member in corpus if is_open and (view := member.generation.match(text))]
    is_thing = not written.is_literal and (bool(meaning.concepts) or any(view.is_known for view in views))
    if is_thing:  # "bear" is no misread "beer", and a receipt that says "coffee" is no better a coffee
        written = written_in(corpus, text, strictly=True)
    else:
        match = with_gains(match, strong, written.gains)
    if not written.is_found:
        return replace(meaning, match=match, sought=written.sought)
    ahead, identified, is_name = strong, meaning.identified, any(view.is_name for view in views)
    is_asked = written.is_literal or (
        not is_thing and (text.isupper() or (is_name and written.whole.is_marked))
    )
    # A near miss of any other word is most often a word of its own: "open" for "oven".
    visible = max((view.best for view in views), default=0.0) if is_asked or is_name else 1.0
    sought = written.sought if is_asked or is_name else tuple(term.strict for term in written.sought)
    bearers = [flags for flags in (meaning.named, identified) if flags is not None]
    if is_asked and written.clear.any():
        ahead, visible = strong & reduce(np.logical_or, bearers, np.zeros_like(strong)), 0.0
        strong = ahead if written.whole.is_literal else strong
        if written.is_literal and identified is None:
            identified = written.clear | ahead
    elif len(views) == len(corpus) and not is_thing and written.clear.any():
        # The model is less sure of a word that the thesaurus lacks, so its marginal matches give way.
        ahead = strong & reduce(
            np.logical_or, bearers, joined([roughly(view.absolute) > PLAINLY for view in views])
        )
    strong = strong | written.clear
    match = with_written_words(match, ahead, strong, written.chances, visible)
    return replace(meaning, match=match, strong=strong, identified=identified, sought=sought)


def _unwritten(corpus: Corpus, typed: str, may_be_unknown: bool) -> Meaning:
    """By what pictures show, and by their names and metadata."""
    text, phrases = " ".join(_QUOTED.sub(r" \1 ", typed).split()), _QUOTED.findall(typed)
    identified, named = _bearing(corpus, text, phrases)
    bearers, trust = identified | named, 1.0
    is_exact = bool(_QUOTED.fullmatch(typed) and bearers.any())
    is_concept = any(concepts_named(member.generation, text) for member in corpus)
    if not (is_concept or bearers.any()) and (mixed := _names_among_words(corpus, text, may_be_unknown)):
        return mixed
    if is_identifier(text) and not is_concept:
        seen, is_exact = Meaning([], np.zeros(corpus.size), bearers), True
    else:
        seen, trust = _visible(corpus, text, bearers, may_be_unknown)

    is_code = not is_concept and might_identify(text) and " " not in text
    if is_exact and identified.any():
        first, strong = identified, identified if is_code and not text.isdecimal() else bearers
    elif is_exact:
        first, strong = named, named
    elif is_code or not (seen.strong & ~bearers).any():
        first, strong = identified, seen.strong | bearers
    else:  # the words describe pictures, which a file that happens to be called so does not outrank
        first, strong = np.zeros_like(bearers), seen.strong | bearers
    whole = corpus.flagged(lambda located: fulltext.opening_with(text, with_location=located))
    merged = with_exact_words(with_whole_words(seen.match, named, whole), trust, bearers, first)
    return Meaning(
        seen.concepts,
        merged,
        strong,
        bearers,
        first if first.any() else None,
        is_exact,
        described=seen.described,
    )


def _visible(corpus: Corpus, text: str, bearers: Flags, may_be_unknown: bool) -> tuple[Meaning, float]:
    """What the pictures seem to show, on one scale for all collections, and how far to trust that.

    Free text has one threshold, which adapts to the whole corpus. Beside any concept's probabilities it has
    to be absolute, or a collection's best match would count as good whatever it shows.
    """

    def look(member: Member) -> Meaning | TextMatch:
        if numbers := concepts_named(member.generation, text):
            return _of_concepts(member, numbers)
        own = corpus.part(bearers, member)
        return member.generation.match(text) or _without_model(member, text, own, may_be_unknown)

    parts = corpus.each(look)
    matches = [part for part in parts if isinstance(part, TextMatch)]
    if not matches or any(isinstance(part, Meaning) and part.concepts for part in parts):
        absolute = [Meaning([], p.absolute, p.likely) if isinstance(p, TextMatch) else p for p in parts]
        return _end_to_end(absolute), 1.0
    evidence = [
        p.evidence if isinstance(p, TextMatch) else np.full(len(p.strong), NO_EVIDENCE) for p in parts
    ]
    match = matches[0] if len(parts) == 1 else replace(matches[0], evidence=joined(evidence))
    return Meaning([], match.relative, match.likely, described=text), match.best


def shows_both(corpus: Corpus, whole: str, one: str, other: str) -> bool:
    """Whether a picture shows the two things of `whole`, which the model finds in one that has either.

    So it must show each, or show the `other` and fit `whole` better, as a turkey sandwich does.
    """
    nothing = np.zeros(corpus.size, bool)
    first, second = (_visible(corpus, text, nothing, True)[0].strong for text in (one, other))
    if (first & second).any():
        return True
    for member in corpus:
        both, *each = (member.generation.match(text) for text in (whole, one, other))
        if both and len(rows := np.flatnonzero(both.likely & corpus.part(second, member))):
            alone = np.max([roughly(match.evidence)[rows] for match in each if match], axis=0)
            if (roughly(both.evidence)[rows] > alone + TOGETHER).any():
                return True
    return False


def _end_to_end(parts: list[Meaning]) -> Meaning:
    concepts = max((part.concepts for part in parts), key=len)
    return Meaning(concepts, joined([part.match for part in parts]), joined([part.strong for part in parts]))


def _names_among_words(corpus: Corpus, text: str, may_be_unknown: bool) -> Meaning | None:
    """Each identifier finds its own picture, and the other words are read without them."""
    words = text.replace(", ", " ").split()
    names = [word for word in words if is_identifier(word)][:MOST_TERMS]
    if len(words) < 2 or not names:
        return None
    found = reduce(np.logical_or, (_bearing(corpus, name, [])[0] for name in names))
    if is_file_name(text) and not found.any():  # one name, with spaces in it
        return None
    seen = Meaning([], np.zeros(corpus.size), found, is_name=True)
    if rest := " ".join(word for word in words if not is_identifier(word)):
        seen = _unwritten(corpus, rest, may_be_unknown)
    merged = with_exact_words(seen.match, 1.0, found, found)
    return replace(seen, match=merged, strong=seen.strong | found, identified=found if found.any() else None)


def _in_full(digits: str) -> str:
    return "#" + "".join(digit * (6 // len(digits)) for digit in digits)


def exclusion(
    corpus: Corpus, text: str, *, may_be_unknown: bool = False, may_be_written: bool = True
) -> tuple[PerImage, Flags]:
    """How likely each image is to show `text`, and which are left out for it."""
    bearers = np.logical_or(*_bearing(corpus, text, [text]))
    if may_be_written:
        bearers |= spelling_out(corpus, text)
    parts = corpus.each(
        lambda member: _excluded_from(member, text, corpus.part(bearers, member), may_be_unknown)
    )
    return joined([chances for chances, _ in parts]), joined([flags for _, flags in parts])


def _excluded_from(member: Member, text: str, bearers: Flags, may_be_unknown: bool) -> tuple[PerImage, Flags]:
    generation = member.generation
    if digits := _HEX.fullmatch(text):
        names = colour.name_probabilities(np.array(colour.paint_named(_in_full(digits[1])), np.uint8))
        return np.zeros(len(generation)), generation.main_colours[names.argmax()]
    numbers = concepts_named(generation, text)
    if is_identifier(text) and not numbers:
        return np.zeros(len(generation)), bearers
    # Labels say what a picture is of, and a rider's is of a horse. So the model is asked as well.
    is_label = bool(numbers) and max(numbers) < len(generation.labelling.examples)
    match = generation.match(text) if is_label or not numbers else None
    if match and not numbers:
        return match.absolute, bearers | match.shown
    seen = _of_concepts(member, numbers) if numbers else _without_model(member, text, bearers, may_be_unknown)
    return seen.match, bearers | (roughly(seen.match) > LIKELY) | (match.shown if match else False)


def _identified(corpus: Corpus, text: str) -> Flags:
    return corpus.flagged(lambda located: fulltext.identified_by(text, with_location=located))


def identified_by(corpus: Corpus, text: str) -> Flags:
    """By a whole name or identifier, or else by a number in the name."""
    whole = _identified(corpus, text)
    return whole if whole.any() else corpus.flagged(lambda _: fulltext.numbered(text))


def _bearing(corpus: Corpus, text: str, phrases: list[str]) -> tuple[Flags, Flags]:
    """The images that `text` identifies, and those whose name or metadata has its words."""
    return identified_by(corpus, text), _named(corpus, text, phrases)


def _named(corpus: Corpus, text: str, phrases: list[str]) -> Flags:
    named = corpus.flagged(lambda located: fulltext.containing(text, with_location=located))
    in_order = [text] if is_identifier(text) else phrases

    def saying(located: bool) -> Integers:
        return fulltext.saying(in_order, corpus.ids(named, with_location=located), with_location=located)

    return corpus.flagged(saying) if in_order else named


def saying_any(corpus: Corpus, phrases: Iterable[str]) -> Flags:
    return reduce(np.logical_or, (_named(corpus, phrase, [phrase]) for phrase in set(phrases)))


def entitled(corpus: Corpus, text: str) -> Flags:
    """The images whose whole title or caption is `text`."""
    bearers = corpus.flagged(lambda _: fulltext.containing(text))
    if not bearers.any():
        return bearers
    return corpus.flagged(lambda located: fulltext.entitled(text, corpus.ids(bearers, with_location=located)))


def concepts_named(generation: Generation, text: str) -> list[int]:
    """Two, for "horses, grass". None for "a horse, running", which is free text, commas and all."""
    numbers, whole = generation.concept_numbers, concept_key(text)
    keys = [whole] if whole in numbers else list(filter(None, map(concept_key, text.split(","))))
    keys = [next((form for form in (key, *singulars(key)) if form in numbers), key) for key in keys]
    return [numbers[key] for key in keys] if all(key in numbers for key in keys) else []


def _without_model(member: Member, text: str, bearers: Flags, may_be_unknown: bool) -> Meaning:
    numbers = member.generation.concept_numbers
    if mentioned := _mentioned(concept_key(text), list(numbers)):
        return _of_concepts(member, [numbers[key] for key in mentioned])
    if not (may_be_unknown or bearers.any()):
        raise UnknownConceptError(text, member.concepts)
    return Meaning([], np.zeros(len(bearers)), bearers)


def showing(member: Member, concept: str) -> Flags:
    return _of_concept(concept, member).strong


def _of_concept(name: str, member: Member) -> Meaning:
    if (number := member.generation.concept_numbers.get(concept_key(name))) is not None:
        return _of_concepts(member, [number])
    if not (given := member.generation.labelled(name)).any():  # no model has learned a label this new
        raise UnknownConceptError(name, member.concepts)
    return Meaning([], given.astype(np.float32), given)


def _of_concepts(member: Member, numbers: list[int]) -> Meaning:
    generation, keys = member.generation, [concept_key(member.concepts[number]) for number in numbers]
    probabilities = generation.probabilities(numbers)
    match = probabilities[0] if len(numbers) == 1 else probabilities.mean(axis=0, dtype=np.float64)
    are_present = all(generation.counts[number] for number in numbers)
    return Meaning(keys, match, (probabilities.min(axis=0) > LIKELY) & are_present)


def all_of(parts: list[Meaning]) -> Meaning:
    """Eq. 2 for several wishes: each concept, and any free text, is one entry of q."""
    weights = [max(len(part.concepts), 1) for part in parts]

    def mean(*matches: Floats) -> Floats:
        return np.average(np.array(matches), axis=0, weights=weights)

    return Meaning(
        concepts=[key for part in parts for key in part.concepts],
        match=derived(mean, *(part.match for part in parts)) if len(parts) > 1 else parts[0].match,
        strong=reduce(np.logical_and, (part.strong for part in parts)),
        named=parts[0].named,
        identified=parts[0].identified,
        is_name=all(part.is_name for part in parts),
        sought=parts[0].sought,
        described=parts[0].described,
    )


def _mentioned(text: str, keys: list[str]) -> list[str]:
    """The concepts that stand in `text` as whole words. "hot air balloon" is not also "balloon"."""
    if not keys:
        return []
    longest_first = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
    return re.findall(rf"(?<!\w)({longest_first})(?:e?s)?(?!\w)", text)


def _nearest_spellings(text: str, keys: list[str]) -> list[str]:
    attempts = [text[:100], *text.split()[:10]]

    def likeness(key: str) -> float:
        return max(difflib.SequenceMatcher(None, attempt, key).ratio() for attempt in attempts)

    return sorted(keys, key=likeness, reverse=True)[:SUGGESTIONS]
