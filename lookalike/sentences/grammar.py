"""Finding the parts of a sentence, and what is left of it without them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from lookalike.semantics.languages import LANGUAGES
from lookalike.sentences.certainty import context_of, judged
from lookalike.sentences.dates import date_at
from lookalike.sentences.english import LEADING, OCCASIONS, STOP_WORDS, Words, is_filler, is_ordinary
from lookalike.sentences.headings import heading_named, with_headings
from lookalike.sentences.lists import listed
from lookalike.sentences.negations import with_negations
from lookalike.sentences.parts import Certainty, Kind, Part, Term, Vocabulary
from lookalike.sentences.ratings import LABEL_COLOURS, rating_at

MOST_PARTS = 10
MOST_NAME_WORDS = 6
MOST_STRANGERS = 2  # With more words than this that no dictionary has, a sentence is not English
_ANY_STOP_WORDS = frozenset().union(*(language.stop_words for language in LANGUAGES))


@dataclass(frozen=True)
class Sentence:
    words: Words
    parts: Sequence[Part]

    def without(self, parts: Sequence[Part]) -> str:
        """What is left to describe the picture once `parts` and their filler are gone."""
        words = self.words
        if not parts:
            return words.text
        gone = {at for part in parts for at in part.span}
        held = {at for part in self.parts for at in part.span}
        for at in reversed(range(len(words))):
            if at + 1 in gone and at not in held and LEADING.fullmatch(words[at]):
                gone.add(at)
        kept = [at for at in range(len(words)) if at not in gone]
        for end in (0, -1):
            while kept and kept[end] not in held and is_filler(words[kept[end]]):
                kept.pop(end)
        unread = words.text[words.each[-1].end :].strip(" .!?:)")
        return " ".join([*(words.typed(at, at + 1) for at in kept), unread]).replace(" ,", ",").strip()

    def may_lead(self, part: Part) -> bool:
        """Whether a doubtful `part` may go before its plain words, if no picture shows what those say.

        It may not in a caption, nor in "a turkey sandwich". Nor in "orange cat", as a colour is not a thing
        that the model finds by itself.
        """
        words, others = self.words, {at for each in self.parts for at in each.span}
        is_colour = words[part.start] in LABEL_COLOURS and words.is_content(part.stop)
        _, prose = context_of(part, words, others)
        return not (part.is_negated or prose or is_colour or words.has_article(part.start))


def read_name(text: str, vocabulary: Vocabulary, today: date) -> Part | None:
    """The one part that all of `text` is, if any: what a minus stands before."""
    words = Words(text)
    part = next(_candidates(words, vocabulary, today), None)
    if part and len(part.span) == len(words):
        part = judged(part, words, () if part.is_doubtful else part.span, vocabulary)
        if part:
            return part
    return heading_named(words, vocabulary)


def read_sentence(text: str, vocabulary: Vocabulary, today: date, plain: Iterable[str] = ()) -> Sentence:
    """A part stays words if one of `plain` is its own words, with or without their filler."""
    words = Words(text)
    found = list(_candidates(words, vocabulary, today))[:MOST_PARTS]
    settled = {at for part in found if not part.is_doubtful for at in part.span}
    parts = [part for each in found if (part := judged(each, words, settled, vocabulary))]
    parts = with_headings(parts, words, vocabulary)
    parts += listed(parts, words)  # a negation may end within a list, whose other members then count singly
    unwanted, typed = set(map(_bare, plain)), []
    for part in with_negations(parts, words, vocabulary)[:MOST_PARTS]:
        own = words.typed(part.start, part.stop)
        typed.append(replace(part, words=own, is_plain=bool(unwanted) and _bare(own) in unwanted))
    return Sentence(words, typed)


def _candidates(words: Words, vocabulary: Vocabulary, today: date) -> Iterator[Part]:
    """From left to right, the longest run of words that may be anything. Then the names that no list has."""
    at, strangers = 0, []
    while at < len(words):
        found = [*_written_out(words, at, today, vocabulary), *_known(words, at, vocabulary)]
        if stop := max((part.stop for part in found), default=0):
            longest = [part for part in found if part.stop == stop]
            yield replace(longest[0], terms=tuple(term for part in longest for term in part.terms))
        elif _is_stranger(words, at):
            strangers.append(at)
        at = max(stop, at + 1)
    if len(strangers) <= MOST_STRANGERS and len(strangers) < len(words):
        yield from filter(None, (_written(words, at, vocabulary) for at in strangers))


def _written_out(words: Words, at: int, today: date, vocabulary: Vocabulary) -> Iterator[Part]:
    if rated := rating_at(words.keys[at:]):
        yield Part(at, at + rated[1], (rated[0],))
    elif dated := date_at(words.keys[at:], today):
        term, count, is_yearly = dated
        is_vague = is_yearly and not re.search(r"\d|-|\b(?:to|or|and)\b", words.run(at, at + count))
        terms = (term, *_namesakes(words.keys[at : at + count], today, vocabulary))
        yield Part(at, at + count, terms, Certainty.EVEN if is_vague else Certainty.SURE)


def _namesakes(keys: list[str], today: date, vocabulary: Vocabulary) -> Iterator[Term]:
    """The people whom a date may name as well: "May 2021" is also May in 2021."""
    for name, others in ((keys[0], keys[1:]), (keys[-1], keys[:-1])):
        rest = others[1:] if others[:1] in ([","], ["in"]) else others
        if name.isalpha() and (dated := date_at(rest, today)) and dated[1:] == (len(rest), False):
            for term in vocabulary.meant_by(name):
                if term.kind == Kind.PERSON:
                    yield replace(term, title=f"{term.title} in {dated[0].title}", spans=dated[0].spans)


def _known(words: Words, at: int, vocabulary: Vocabulary) -> Iterator[Part]:
    is_name = words.is_content(at) or words.is_capital(at)
    is_name = is_name or words.typed(at, at + 1) == "US"
    if words[at][0] in '"“„':
        return
    for stop in range(min(at + MOST_NAME_WORDS, len(words)), at + (not is_name), -1):
        if stop == at + 1 or words[stop - 1] not in STOP_WORDS:
            for typed in dict.fromkeys([words.typed(at, stop), words.name(at, stop)]):
                # Only a keyword, such as "for print", begins with a word that says nothing.
                if terms := [
                    term for term in vocabulary.meant_by(typed) if is_name or term.kind == Kind.KEYWORD
                ]:
                    yield Part(at, stop, tuple(terms), Certainty.EVEN)
                    return


def _is_stranger(words: Words, at: int) -> bool:
    key = words[at]
    if not (key.isalpha() and len(key) > 2 and words.is_content(at)) or key in _ANY_STOP_WORDS:
        return False
    host = at - (at > 0 and key in OCCASIONS)  # both words of "Baker wedding" may name a folder
    is_name = words.is_content(host) and (words.each[host].is_capital or not is_ordinary(words[host]))
    return (is_name and words[host + 1] in OCCASIONS) or words.is_capital(at) or not is_ordinary(key)


def _written(words: Words, at: int, vocabulary: Vocabulary) -> Part | None:
    """Such as a folder's name."""
    name = words.name(at, at + 1)
    term = Term(Kind.NAME, name, mentions=(name,))
    return Part(at, at + 1, (term,), Certainty.EVEN) if vocabulary.is_written(name) else None


def _bare(text: str) -> tuple[str, ...]:
    keys = Words(text).keys
    return tuple(keys[next((at for at, key in enumerate(keys) if not is_filler(key)), 0) :])
