"""What a corpus knows that a sentence may name, and which of its pictures pass each part."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from weakref import WeakKeyDictionary

import numpy as np

from apps.indexing.cache import until_changed
from apps.indexing.facets import Facet, Facets
from apps.indexing.generations import Generation
from apps.indexing.store.facet_columns import DAY, UNDATED
from apps.library import fulltext
from apps.search.query.corpus import Corpus, Member, joined
from apps.search.query.parser import concepts_named, exclusion, saying_any
from apps.search.query.writing import spelling_out
from lookalike.arrays import Flags
from lookalike.ranking.ann.estimates import PerImage, roughly
from lookalike.ranking.presence import LIKELY, PLAINLY
from lookalike.sentences.dates import SOUTHERN_COUNTRIES
from lookalike.sentences.english import OCCASIONS, is_ordinary, singulars
from lookalike.sentences.lists import WRITTEN
from lookalike.sentences.names import Lexicon
from lookalike.sentences.parts import Heading, Kind, Part, Span, Term, Vocabulary

LISTED = (Kind.PLACE, Kind.PERSON, Kind.CREATOR, Kind.CAMERA, Kind.LENS)  # keywords are too many to list
VISIBLE_SHARE = 0.25  # of the pictures that have a word, in which the model must see it
NEARLY_ALL = 0.8  # of a collection's pictures, which a folder's name then does not tell apart
FEW_SPANS = 4  # are compared one by one

_lexicons: WeakKeyDictionary[Generation, dict[bool, Lexicon]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Fit:
    """Of a corpus's n pictures."""

    passing: Flags
    admitted: Flags  # those, and any that only might, such as a picture of 2020 in a folder called 2019
    chances: Sequence[PerImage] = ()  # that each negated thing is there


def vocabulary_of(corpus: Corpus) -> Vocabulary:
    def meant_by(typed: str) -> list[Term]:
        key, names = typed.casefold(), dict[Kind, list[str]]()
        forms = [typed, *singulars(key)]
        for member in corpus:
            lexicon, facets = _lexicon(member), member.generation.facets
            for form in forms:
                for kind, found in lexicon.meant_by(form):
                    if form != typed and is_ordinary(key):  # "the Millers", but not "roses"
                        is_family = kind == Kind.PERSON and typed.istitle()
                        found = [name for name in found if is_family and name.casefold().endswith(f" {form}")]
                    if found:
                        names.setdefault(kind, []).extend(found)
            if keywords := [form for form in forms if facets.knows(Facet.KEYWORD, form)]:
                names.setdefault(Kind.KEYWORD, keywords)
        mentions = () if is_ordinary(key) else (typed,)
        distinct = {kind: tuple(dict.fromkeys(found)) for kind, found in names.items()}
        return [
            Term(kind, found[0] if len(found) == 1 else typed, found, mentions=mentions)
            for kind, found in distinct.items()
        ]

    def is_written(name: str) -> bool:
        return any(_mentioning(member, name).any() for member in corpus)

    def is_visible(name: str) -> bool:
        return any(_seen_in_bearers(member, name) for member in corpus)

    def headings_with(words: Sequence[str]) -> set[Heading]:
        folders, titles = fulltext.headings_with(words, [member.collection for member in corpus])
        return {*map(Heading, folders), *(Heading(title, is_title=True) for title in titles)}

    def tells_apart(name: str) -> bool:
        if any(_is_label(member.generation, name) for member in corpus):
            return False
        return any(
            0 < _mentioning(member, name).mean() < NEARLY_ALL for member in corpus if len(member.generation)
        )

    return Vocabulary(cache(meant_by), is_written, is_visible, headings_with, tells_apart)


def _is_label(generation: Generation, name: str) -> bool:
    return any(number < len(generation.labelling.examples) for number in concepts_named(generation, name))


def _seen_in_bearers(member: Member, name: str) -> bool:
    if concepts_named(member.generation, name):
        return True
    if not (bearers := _mentioning(member, name)).any() or not (match := member.generation.match(name)):
        return False
    return bool(np.count_nonzero(match.likely & bearers) >= VISIBLE_SHARE * np.count_nonzero(bearers))


def _lexicon(member: Member) -> Lexicon:
    known, facets = _lexicons.setdefault(member.generation, {}), member.generation.facets
    if member.with_location not in known:
        kinds = [kind for kind in LISTED if member.with_location or kind != Kind.PLACE]
        names = {kind: [term.name for term in facets.terms(Facet[kind.name]).values()] for kind in kinds}
        known[member.with_location] = Lexicon(names)
    return known[member.with_location]


def all_fit(corpus: Corpus, fits: Sequence[Fit]) -> Fit:
    return _combined(np.logical_and, fits or [Fit(everything := np.ones(corpus.size, bool), everything)])


def fit_of(corpus: Corpus, part: Part) -> Fit:
    if part.kind == Kind.CONTENT:
        return _lacking(corpus, part.terms[0].title, is_own=bool(part.terms[0].names))
    fits = [_of_member(member, part) for member in corpus]
    passing, admitted = joined([fit.passing for fit in fits]), joined([fit.admitted for fit in fits])
    if part.is_negated:
        return Fit(~passing, ~passing)
    return Fit(passing, admitted)


def left_out_by(corpus: Corpus, text: str, part: Part | None) -> tuple[PerImage | None, Flags]:
    """A minus before `text`, which may be a `part`: each picture's chance of showing it, and those that go.

    A part goes by the record alone, and has no chances, unless its words also name a thing, or may do so and
    are in no record.
    """
    if part is None:
        return exclusion(corpus, text)
    recorded = fit_of(corpus, part).passing
    if part.kind in WRITTEN:
        recorded = recorded | saying_any(corpus, [text])
    if (recorded.any() or not part.is_doubtful) and not _is_thing_too(corpus, text, part):
        return None, recorded
    chances, shown = exclusion(corpus, text, may_be_unknown=True)
    return chances, shown | recorded


def _is_thing_too(corpus: Corpus, text: str, part: Part) -> bool:
    """As "turkey" and the keyword "rider" are, but not "Turkey" or the keyword "airshow"."""
    is_concept = any(concepts_named(member.generation, text) for member in corpus)
    if part.kind not in WRITTEN:
        return part.is_doubtful and text.islower() and (is_concept or is_ordinary(text))
    if is_concept or not text.islower() or text.rpartition(" ")[2] in OCCASIONS:
        return is_concept
    matches = (member.generation.match(text) for member in corpus)
    return any(match.is_known for match in matches if match)


def _lacking(corpus: Corpus, thing: str, *, is_own: bool) -> Fit:
    """If it `is_own`, as a keyword or a folder is, then a picture that only looks like it stays."""
    # A street with a sign that says "no cars" is one without cars.
    is_name = not all(
        is_ordinary(word) or any(map(is_ordinary, singulars(word))) for word in thing.lower().split()
    )
    chances, shown = exclusion(corpus, thing, may_be_unknown=True, may_be_written=is_name)
    is_doubtful = (roughly(chances) > LIKELY) & (roughly(chances) < PLAINLY)
    if (named := saying_any(corpus, [thing])).any():  # a caption may say "with no rider" too
        shown = shown & ~saying_any(corpus, [f"{word} {thing}" for word in ("no", "without", "without a")])
    if is_own and not any(concepts_named(member.generation, thing) for member in corpus):
        kept = ~(shown & named)
        is_seen = any(_seen_in_bearers(member, thing) for member in corpus)
        return Fit(~shown, kept, [chances]) if is_seen else Fit(kept, kept)
    return Fit(~shown, ~shown | (is_doubtful & ~named), [chances])


def _of_member(member: Member, part: Part) -> Fit:
    fits = [_of_term(member, term) for term in part.terms]
    for at, term in enumerate(part.terms):
        if term.spans and term.kind != Kind.DATE:
            fits[at] = _combined(np.logical_and, [fits[at], _of_date(member, term, None)])
    if part.is_nested:
        places = [fit for fit, term in zip(fits, part.terms, strict=True) if term.kind == Kind.PLACE]
        if (within := _combined(np.logical_and, places)).passing.any():
            return within
    return _combined(np.logical_or, fits)


def _combined(join: np.ufunc, fits: Sequence[Fit]) -> Fit:
    admitted = passing = reduce(join, (fit.passing for fit in fits))
    if any(fit.admitted is not fit.passing for fit in fits):
        admitted = reduce(join, (fit.admitted for fit in fits))
    return Fit(passing, admitted, [chances for fit in fits for chances in fit.chances])


def _of_term(member: Member, term: Term) -> Fit:
    """A mention in a path or a caption passes, unless the picture's own record says otherwise."""
    facets, nothing = member.generation.facets, np.zeros(len(member.generation), bool)
    mentions = [_mentioning(member, text) for text in term.mentions]
    if term.kind == Kind.DATE:  # a receipt or a ticket bears its own
        mentions += [spelling_out(Corpus([member]), text) for text in term.mentions]
    mentioning = reduce(np.logical_or, mentions) if any(each.any() for each in mentions) else None
    match term.kind:
        case Kind.DATE:
            return _of_date(member, term, mentioning)
        case Kind.RATING:
            rated = (facets.ratings >= term.stars.start) & (facets.ratings < term.stars.stop)
            is_few = term.stars.start == 0 and len(term.stars) > 1  # "under 3 stars" hardly means the unrated
            return Fit(rated & (facets.ratings > 0) if is_few else rated, rated)
    is_unlisted = term.kind == Kind.NAME or (term.kind == Kind.PLACE and not member.with_location)
    passing = nothing if is_unlisted else facets.having(Facet[term.kind.name], *term.names)
    if mentioning is None or term.kind in (Kind.CREATOR, Kind.LENS) or not (mentioning & ~passing).any():
        return Fit(passing, passing)
    mentioning = mentioning & ~_named_otherwise(member, term)
    has_one = term.kind in (Kind.PLACE, Kind.CAMERA) and not is_unlisted
    contradicted = facets.having_any(Facet[term.kind.name]) if has_one else nothing
    return Fit(passing | (mentioning & ~contradicted), passing | mentioning)


def _of_date(member: Member, term: Term, mentioning: Flags | None) -> Fit:
    """Where no picture was taken then, a scan in a folder called 1984 is the best that there is."""
    facets = member.generation.facets
    passing, admitted = _taken_in(facets, term.spans)
    if term.southern and member.with_location:
        is_south = facets.having(Facet.COUNTRY, *SOUTHERN_COUNTRIES)
        surely, perhaps = (flags & is_south for flags in _taken_in(facets, term.southern))
        passing, admitted = (passing & ~is_south) | surely, admitted | perhaps
    if mentioning is None:
        return Fit(passing, admitted)
    trusted = mentioning & (facets.moments == UNDATED) if passing.any() else mentioning
    return Fit(passing | trusted, admitted | mentioning)


def _named_otherwise(member: Member, term: Term) -> Flags:
    """A picture by Anna has her name among its words, and is no picture of her."""
    facets, flags = member.generation.facets, np.zeros(len(member.generation), bool)
    for kind, names in _lexicon(member).meant_by(term.mentions[0]):
        flags |= facets.having(Facet[kind.name], *names)
    return flags


def _mentioning(member: Member, text: str) -> Flags:
    def flags() -> Flags:
        return member.generation.flagged(fulltext.containing(text, with_location=member.with_location))

    question = (member.generation.name, "mentioning", text, member.with_location)
    return until_changed(member.collection, question, flags)


def _taken_in(facets: Facets, spans: Sequence[Span]) -> tuple[Flags, Flags]:
    """Those that surely were, and those that may have been, as a picture of 1987 may be of its winter."""
    rows, firsts, lasts = facets.periods
    if len(spans) <= FEW_SPANS and not len(rows):
        within = reduce(np.logical_or, (facets.taken_between(*span) for span in spans))
        return within, within
    ordinals = [(first.toordinal(), last.toordinal()) for first, last in spans]
    days = np.zeros(min(max(last for _, last in ordinals), facets.moments.max() // DAY + 366) + 2, bool)
    for first, last in ordinals:
        days[first : last + 1] = True
    surely = days.take(facets.moments // DAY, mode="clip")
    if not len(rows):
        return surely, surely
    perhaps, counted = surely.copy(), np.cumsum(days, dtype=np.int32)
    shared = counted.take(lasts, mode="clip") - counted.take(firsts - 1, mode="clip")
    surely[rows], perhaps[rows] = shared == lasts - firsts + 1, shared > 0
    return surely, perhaps
