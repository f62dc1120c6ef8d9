"""Finding the parts of a sentence, and judging how surely each is meant as a filter."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import IntEnum

from lookalike.semantics.languages import ENGLISH, LANGUAGES
from lookalike.sentences.dates import MONTHS, date_at
from lookalike.sentences.english import Word, is_ordinary, words_in
from lookalike.sentences.ratings import LABEL_COLOURS, rating_at
from lookalike.sentences.terms import Kind, Term

MOST_PARTS = 10
MOST_NAME_WORDS = 6
MOST_STRANGERS = 2  # More words than this that no dictionary has, and the sentence is not English

_PICTURES = "(?:photo(?:graph)?|picture|image|pic|shot|snap)s?"
_TAKEN = "(?:taken|shot|photographed|captured|made|took)"
_WHOSE = "(?: (?:the|my|our|an?|his|her))?"
# What comes before a word of each kind: first what leaves no doubt, then what only suggests it.
CUES = {
    Kind.DATE: (f"(?:{_TAKEN}|{_PICTURES}) (?:in|on|at|during|from)(?: the)?|every", "(?:in|at|on|during|from)(?: the)?"),
    Kind.PLACE: (
        f"(?:{_TAKEN}|{_PICTURES}) (?:in|at|near|from)(?: the)?|(?:trip|visit)s? to",
        f"(?:in|at|near|from|around|outside)(?: the)?|{_PICTURES} of",
    ),
    Kind.CAMERA: (f"{_TAKEN} (?:on|with|using|by){_WHOSE}", "(?:on|with|from|using)(?: the| my| our)?"),
    Kind.LENS: (f"{_TAKEN} (?:on|with|using|at){_WHOSE}", f"(?:on|with|from|using|at){_WHOSE}"),
    Kind.PERSON: ("featuring", f"with|without|{_PICTURES} of"),
    Kind.CREATOR: (f"(?:{_TAKEN}|{_PICTURES}) by|photographer", "by"),
    Kind.KEYWORD: ("(?:tagged|keyworded)(?: with| as)?|keywords?|tags?", "(?!)"),
}
# Words that go with the part that follows them, and those that go with the part before.
LEADING = re.compile(
    rf"{_PICTURES}|{_TAKEN}|in|at|on|of|from|by|with|during|near|around|using|featuring|the|an?|my|our|i|we|any"
    "|and|but|that|which|was|were|is|are|has|have|tagged|keyworded|keywords?|photographer|dated|every|only|,|-"
)
TRAILING = {Kind.CAMERA: ("camera", "phone"), Kind.LENS: ("lens", "prime", "zoom"), Kind.PERSON: ("family",)}
ASKING = re.compile(r"please|show|find|search|give|get|look(?:ing)?|for|me|us|all|everything|anything|to|trips?|or")
NEGATION = re.compile(
    r"(?:but |and )?(?:no|not|never|neither|nor|without|w/o|except(?: for)?|excluding|exclude|minus|other than"
    r"|apart from|(?:are|is|was|were|do|does)n't|non|anything but|everything but|all but|outside of)(?= )"
)
NOBODY = re.compile(r"nobody|no[ -]one|without any(?:one|body)")
# After "no" or "not", these more often name a sign or a saying than what is to be left out.
SAYINGS = re.compile(r"\b(?:signs?|parking|entry|smoking|trespassing|enter|disturb|cross|turns?|vacancy|outlet|\d+)\b")
IDIOMS = {"far", "only", "just", "yet", "longer", "quite", "very", "too", "so", "much", "more", "man", "idea"}
STARRED_THINGS = {"hotel", "hotels", "restaurant", "resort", "general", "review", "flag", "logo"}
OCCASIONS = {"wedding", "family", "birthday", "party", "reunion", "christening", "funeral", "graduation"}
_STOP_WORDS = ENGLISH.stop_words | {",", "-", "but", "except"}
_ANY_STOP_WORDS = frozenset().union(*(language.stop_words for language in LANGUAGES))
_ARTICLES = {"a", "an", "the", "any", "some"}
_ONE_EACH = {Kind.DATE, Kind.RATING, Kind.COLOUR_LABEL, Kind.PLACE, Kind.CAMERA, Kind.LENS, Kind.CREATOR}
_CUES = {kind: [re.compile(f"(?:^| )(?:{each})$") for each in pair] for kind, pair in CUES.items()}


class Certainty(IntEnum):
    """That some words are a filter, and not a description."""

    UNLIKELY = 0
    EVEN = 1
    LIKELY = 2
    SURE = 3


@dataclass(frozen=True)
class Part:
    start: int  # among the sentence's words
    stop: int
    terms: tuple[Term, ...]  # of which a picture needs one
    certainty: Certainty = Certainty.SURE
    is_negated: bool = False
    is_nested: bool = False  # "Paris, France": the terms may lie within each other
    words: str = ""  # as they were typed
    is_plain: bool = False  # turned back into plain words by the searcher

    @property
    def kind(self) -> Kind:
        return self.terms[0].kind

    @property
    def is_doubtful(self) -> bool:
        return self.certainty < Certainty.SURE

    @property
    def title(self) -> str:
        titles = (", " if self.is_nested else " or ").join(dict.fromkeys(term.title for term in self.terms))
        return f"not {titles}" if self.is_negated else titles


@dataclass(frozen=True)
class Vocabulary:
    """What the collections that are searched know."""

    meant_by: Callable[[str], list[Term]]
    is_written: Callable[[str], bool]  # in a path, a title, a caption or the like


@dataclass(frozen=True)
class Sentence:
    text: str
    words: Sequence[Word]
    parts: Sequence[Part] = ()

    def without(self, parts: Sequence[Part]) -> str:
        """What is left to describe the picture once `parts` and their filler are gone."""
        if not parts:
            return self.text
        gone = {at for part in parts for at in range(part.start, part.stop)}
        for part in parts:
            at = part.start - 1
            while at >= 0 and at not in gone and LEADING.fullmatch(self.words[at].key):
                gone.add(at)
                at -= 1
        kept = [at for at in range(len(self.words)) if at not in gone]
        held = {at for part in self.parts for at in range(part.start, part.stop)}
        for end in (0, -1):
            while kept and kept[end] not in held and _is_filler(self.words[kept[end]].key):
                kept.pop(end)
        unread = self.text[self.words[-1].end :].strip(" .!?:)")
        rest = " ".join([*(self.text[self.words[at].start : self.words[at].end] for at in kept), unread])
        return rest.replace(" ,", ",").strip()


def read_sentence(text: str, vocabulary: Vocabulary, today: date, plain: Iterable[str] = ()) -> Sentence:
    """A part stays words if one of `plain` is its own words, perhaps with their filler."""
    reader = _Reader(text, vocabulary, today)
    found = list(reader.candidates())
    parts = reader.negated(reader.listed([part for each in found if (part := reader.judged(each, found))]))
    unwanted = {_bare(each) for each in plain}
    typed = [(part, reader.typed(part.start, part.stop)) for part in parts[:MOST_PARTS]]
    parts = [replace(part, words=words, is_plain=_bare(words) in unwanted) for part, words in typed]
    return Sentence(text, reader.words, parts)


def says(text: str, words: str) -> bool:
    """Whether `text` has these whole words in a row."""
    whole, wanted = ("".join(f" {word.key} " for word in words_in(each)) for each in (text, words))
    return bool(wanted) and wanted in whole


class _Reader:
    def __init__(self, text: str, vocabulary: Vocabulary, today: date) -> None:
        self.text, self.vocabulary, self.today = text, vocabulary, today
        self.words = words_in(text)
        self.keys = [word.key for word in self.words]
        self.has_case = not all(word.is_capital for word in self.words if word.key not in _STOP_WORDS)

    def typed(self, start: int, stop: int) -> str:
        return self.text[self.words[start].start : self.words[stop - 1].end]

    def key(self, at: int) -> str:
        return self.keys[at] if 0 <= at < len(self.keys) else ""

    def is_content(self, at: int) -> bool:
        key = self.key(at)
        return bool(key) and key not in _STOP_WORDS and not _is_filler(key)

    def is_capital(self, at: int) -> bool:
        """Where that says something."""
        return self.has_case and at > 0 and self.words[at].is_capital

    def candidates(self) -> Iterator[Part]:
        """From left to right, the longest run of words that may be anything. Dates and ratings are SURE."""
        at, strangers = 0, []
        while at < len(self.keys):
            found = [*self.written_out(at), *self.names_at(at)]
            if stop := max((part.stop for part in found), default=0):
                longest = [part for part in found if part.stop == stop]
                yield replace(longest[0], terms=tuple(term for part in longest for term in part.terms))
            elif self.is_stranger(at):
                strangers.append(at)
            at = max(stop, at + 1)
        is_english = len(strangers) <= MOST_STRANGERS and len(strangers) < len(self.keys)
        for at in strangers if is_english else ():
            yield from self.written_name(at)

    def written_out(self, at: int) -> Iterator[Part]:
        if rated := rating_at(self.keys[at:]):
            yield Part(at, at + rated[1], (rated[0],))
        elif dated := date_at(self.keys[at:], self.today):
            term, count, is_yearly = dated
            is_vague = is_yearly and not re.search(r"\d|\b(?:to|or|and|between)\b", " ".join(self.keys[at : at + count]))
            yield Part(at, at + count, (term,), Certainty.EVEN if is_vague else Certainty.SURE)

    def names_at(self, at: int) -> Iterator[Part]:
        if not (self.is_content(at) or self.typed(at, at + 1).isupper()) or self.keys[at][0] in '"“„':
            return
        for stop in range(min(at + MOST_NAME_WORDS, len(self.keys)), at, -1):
            if stop > at + 1 and self.keys[stop - 1] in _STOP_WORDS:
                continue
            typed = self.typed(at, stop)
            bare = re.sub("['’]s?$", "", typed)
            if terms := self.vocabulary.meant_by(typed) or (bare != typed and self.vocabulary.meant_by(bare)):
                yield Part(at, stop, tuple(terms), Certainty.EVEN)
                return

    def is_stranger(self, at: int) -> bool:
        key = self.keys[at]
        if not (key.isalpha() and len(key) > 2 and self.is_content(at)) or key in _ANY_STOP_WORDS:
            return False
        is_owner = self.words[at].is_capital and self.key(at + 1) in OCCASIONS
        return is_owner or self.is_capital(at) or not is_ordinary(key)

    def written_name(self, at: int) -> Iterator[Part]:
        """A name that is in no list, such as a folder's: "Hansen", or "Hansen wedding"."""
        name = re.sub("['’]s?$", "", self.typed(at, at + 1))
        if self.vocabulary.is_written(name):
            yield Part(at, at + 1, (Term(Kind.NAME, name, mentions=(name,)),), Certainty.EVEN)

    def judged(self, part: Part, all_found: Sequence[Part]) -> Part | None:
        """With the kinds that its cue allows and its certainty, or None if it surely describes."""
        before = " ".join(self.keys[max(0, part.start - 4) : part.start])
        cues = {term.kind: _cue(term.kind, before) for term in part.terms}
        cues |= {kind: 2 for kind in cues if self.key(part.stop) in TRAILING.get(kind, ())[:1]}
        cue = max(cues.values())
        terms = [term for term in part.terms if cues[term.kind] == cue or term.kind == Kind.KEYWORD]
        for kind, rival in ((Kind.CAMERA, Kind.LENS), (Kind.PERSON, Kind.CREATOR)):
            if any(term.kind == kind for term in terms):
                terms = [term for term in terms if term.kind != rival]
        part = replace(part, terms=tuple(terms))
        is_written_out = part.certainty == Certainty.SURE
        points = self.of_written_out(part, cue) if is_written_out else self.of_name(part, cue, all_found)
        if points < Certainty.UNLIKELY:
            return None
        stop = part.stop + (self.key(part.stop) in TRAILING.get(part.kind, ()) and points > Certainty.EVEN)
        return replace(part, stop=stop, certainty=Certainty(min(points, Certainty.SURE)))

    def has_article(self, at: int) -> bool:
        """"A nice suit", and "a big red London bus"."""
        while self.is_content(at - 1) and not self.keys[at - 1].endswith(("ing", "s")):
            at -= 1
        return self.key(at - 1) in ("a", "an")

    def of_written_out(self, part: Part, cue: int) -> int:
        text, is_attribute = " ".join(self.keys[part.start : part.stop]), self.is_content(part.stop)
        if part.kind != Kind.DATE:
            if self.key(part.stop) in STARRED_THINGS:
                return Certainty.EVEN
            is_seen = self.key(part.start - 1) in ("with", "a") and re.fullmatch(r"[a-z]+ (stars?|label)", text)
            return Certainty.LIKELY if is_seen else Certainty.SURE  # "a flag with five stars"
        if not re.fullmatch(r"\d{4}|'?\d+'?s|[a-z]+ies", text):
            return Certainty.SURE
        # A year or a decade by itself may be a number, a title or a style: "1984", "a 1950s car".
        if cue and not (is_attribute and self.key(part.start - 1) != "in"):
            return Certainty.SURE if text.isdecimal() else Certainty.LIKELY
        if len(self.keys) == 1 or self.key(part.start - 1) in ("a", "an", "number", "his", "her", "their"):
            return Certainty.EVEN
        return Certainty.LIKELY if is_attribute or not text.isdecimal() else Certainty.SURE

    def of_name(self, part: Part, cue: int, all_found: Sequence[Part]) -> int:
        key, kinds = " ".join(self.keys[part.start : part.stop]), {term.kind for term in part.terms}
        is_capital, is_attribute = self.is_capital(part.start), self.is_content(part.stop)
        is_long_name = part.stop - part.start > 1 and (self.words[part.start].is_capital or Kind.PERSON in kinds)
        is_word = (is_ordinary(key) and not is_long_name) or (Kind.DATE in kinds and key not in MONTHS)
        taken = {at for each in all_found if each.certainty == Certainty.SURE for at in range(each.start, each.stop)}
        others = sum(map(self.is_content, set(range(len(self.keys))) - taken - set(range(part.start, part.stop))))
        prose = (others > 2) + (others > 1 and not {"a", "an"}.isdisjoint(self.keys))
        if cue == 2 or (cue and key in MONTHS):
            return Certainty.SURE
        if kinds == {Kind.DATE} and key in MONTHS and key[3:] == "" and key != "may":
            return -1  # "mar" and "dec" need a cue or a number
        if not is_word:
            if kinds <= {Kind.KEYWORD, Kind.NAME}:  # which may as well be a thing that the dictionary lacks
                is_thing = self.has_article(part.start) or (Kind.KEYWORD in kinds and not others)
                return Certainty.LIKELY - is_thing - (prose if is_thing or not self.words[part.start].is_capital else 0) // 2 * 2
            if self.has_article(part.start) and not cue:
                return Certainty.EVEN - prose // 2
            return Certainty.LIKELY + bool(cue or part.stop - part.start > 1 or re.search(r"\d", key))
        if kinds <= {Kind.KEYWORD, Kind.NAME}:
            return Certainty.EVEN - prose - (self.has_article(part.start) and bool(others))
        if cue and Kind.DATE in kinds:
            return Certainty.LIKELY - prose - 2 * is_attribute
        if is_capital and Kind.DATE not in kinds:
            return Certainty.LIKELY + bool(cue) - self.has_article(part.start)
        if cue and not is_attribute and key not in LABEL_COLOURS:
            return Certainty.LIKELY - prose
        is_subject = not is_attribute or self.key(part.stop).endswith("ing") or self.words[part.start].is_possessive
        if Kind.PERSON in kinds and part.start == 0 and is_subject:
            return Certainty.EVEN
        return Certainty.EVEN - prose - self.has_article(part.start)

    def listed(self, parts: list[Part]) -> list[Part]:
        """"Spain or Portugal" is one part, and so is "Spain and Portugal", as no picture is in both."""
        joined: list[Part] = []
        for part in sorted(parts, key=lambda part: part.start):
            last = joined[-1] if joined else None
            between = set(self.keys[last.stop : part.start]) if last else {"?"}
            between -= {"in", "from", "by", "on", "the", "with"} if between & {"or", "and"} else set()
            is_same = last is not None and last.kind == part.kind and between <= {"or", "and", "nor", ","}
            is_nested = part.kind == Kind.PLACE and between <= {","}
            is_choice = bool(between & {"or", "nor"}) or (part.kind in _ONE_EACH and "and" in between)
            if last and is_same and (is_nested or is_choice or (between and part.kind in _ONE_EACH)):
                certainty = max(last.certainty, part.certainty)
                certainty = Certainty.SURE if certainty == Certainty.LIKELY else certainty  # each confirms the other
                joined[-1] = Part(last.start, part.stop, last.terms + part.terms, certainty, is_nested=is_nested)
            elif last and is_same and part.kind == Kind.PERSON and between:  # "Anna and Rose"
                certainty = max(last.certainty, part.certainty)
                joined[-1:] = [replace(each, certainty=certainty) for each in (last, part)]
            else:
                joined.append(part)
        return joined

    def negated(self, parts: list[Part]) -> list[Part]:
        """A negation takes the part that follows it, or else the words up to the next phrase."""
        starts = {part.start: part for part in parts}
        at, found = 0, []
        while at < len(self.keys):
            text = " ".join(self.keys[at : at + 4])
            if at in starts:
                found.append(starts[at])
            elif nobody := NOBODY.match(text):
                found.append(_excluding(at, self.past_place(at + len(nobody[0].split())), "people"))
            elif text.startswith("non-"):
                found.append(self.prefixed(at))
            elif negation := NEGATION.match(text):
                found += self.scope(at, at + len(negation[0].split()), starts)
            at = max(at + 1, found[-1].stop if found else 0)
        return found

    def prefixed(self, at: int) -> Part:
        name = self.typed(at, at + 1)[len("non-") :]
        terms = [term for term in self.vocabulary.meant_by(name) if term.kind != Kind.KEYWORD]
        if terms:
            return Part(at, at + 1, tuple(terms), is_negated=True)
        return _excluding(at, at + 1, name, Certainty.UNLIKELY if SAYINGS.search(name) else Certainty.SURE)

    def scope(self, start: int, at: int, starts: dict[int, Part]) -> Iterator[Part]:
        negation, first = self.keys[at - 1], at
        while at not in starts and self.key(at) not in ("", ",", "and", "but") and LEADING.fullmatch(self.key(at)):
            at += 1
        part = starts.get(at)
        is_named = part and (part.kind not in (Kind.KEYWORD, Kind.NAME) or _cue(Kind.KEYWORD, self.key(at - 1)))
        is_sign = part and negation == "no" and part.kind == Kind.DATE
        if part and is_named and not is_sign and (part.certainty > Certainty.EVEN or not self.is_content(part.stop)):
            found = replace(part, start=start, is_negated=True, certainty=Certainty.SURE)
        else:
            stop = at
            while self.continues(stop, at, starts):
                stop += 1
            while stop > at and not self.is_content(stop - 1):
                stop -= 1
            if stop == at or (self.keys[first] in IDIOMS and (self.keys[first] != "man" or self.words[at].is_possessive)):
                return
            is_said = self.key(start - 1) in ("a", "the", "says", "saying", "reads", "do", "forget")
            is_saying = negation in ("no", "not") and (is_said or SAYINGS.search(" ".join(self.keys[at:stop])))
            certainty = Certainty.UNLIKELY if is_saying else Certainty.SURE
            found = _excluding(start, self.past_place(stop), self.typed(at, stop), certainty)
        yield found
        # "without cars or people", "no dogs, cats or horses" and "without Anna and Tom"
        link, following = self.key(found.stop), starts.get(found.stop + 1)
        is_list = link == "," and not {"or", "nor"}.isdisjoint(self.keys[found.stop + 2 : found.stop + 5])
        is_pair = link == "and" and self.is_content(found.stop + 1) and not self.key(found.stop + 1).endswith("ing")
        is_like = following is None or following.kind == found.kind or following.certainty <= Certainty.EVEN
        is_own = NEGATION.match(" ".join(self.keys[found.stop + 1 : found.stop + 4]))
        if not is_own and (link in ("or", "nor") or ((is_list or is_pair) and is_like)):
            yield from self.scope(found.stop, found.stop + 1, starts)

    def continues(self, at: int, first: int, starts: dict[int, Part]) -> bool:
        """Whether the word `at` still belongs to the negated thing that begins at `first`."""
        if at > first and at in starts and starts[at].certainty > Certainty.EVEN:
            return False
        if at > first and self.key(at) in _ARTICLES:  # "not wearing a hat"
            return self.keys[at - 1].endswith("ing")
        is_verb = at > first and self.key(at).endswith("ing") and self.key(at + 1) in _STOP_WORDS
        return self.is_content(at) and not is_verb and not (at > first and NEGATION.match(f"{self.keys[at]} "))

    def past_place(self, at: int) -> int:
        found = re.match(r"(?:in|on) (?:it|them|sight|view|the (?:picture|frame|photo|background))\b", " ".join(self.keys[at : at + 3]))
        return at + (len(found[0].split()) if found else 0)


def _excluding(start: int, stop: int, thing: str, certainty: Certainty = Certainty.SURE) -> Part:
    return Part(start, stop, (Term(Kind.CONTENT, thing.strip('"“”„')),), certainty, is_negated=True)


def _cue(kind: Kind, before: str) -> int:
    strong, weak = _CUES.get(kind, (None, None))
    return 2 if strong and strong.search(before) else int(bool(weak and weak.search(before)))


def _is_filler(key: str) -> bool:
    return bool(LEADING.fullmatch(key) or ASKING.fullmatch(key))


def _bare(text: str) -> str:
    keys = [word.key for word in words_in(text)]
    return " ".join(keys[next((at for at, key in enumerate(keys) if not _is_filler(key)), 0) :])
