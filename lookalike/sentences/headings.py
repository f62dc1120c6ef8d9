"""Events that are known only by a folder's name or a title, such as "2021-07 Honeymoon" or "Moving_day"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lookalike.accents import folded
from lookalike.semantics.everyday import everyday_concepts
from lookalike.sentences.certainty import DESCRIPTION, STRONG, context_of, cue_for
from lookalike.sentences.dates import MONTHS
from lookalike.sentences.english import OCCASIONS, STOP_WORDS, Words, is_filler, is_ordinary, singulars
from lookalike.sentences.parts import Certainty, Heading, Kind, Part, Term, Vocabulary
from lookalike.sentences.ratings import LABEL_COLOURS

Names = Sequence[tuple[list[str], Heading]]  # each with its words

MOST_WORDS = 8  # of one name
FOLDER = {"folder", "album", "directory"}
# By themselves, these say how files are kept, or are as likely to describe as to name.
_VAGUE = (
    "new old big small little large good great best misc miscellaneous various random stuff thing day time "
    "file copy backup export edit edited original final raw dcim camera roll untitled unsorted data test val"
)
VAGUE = {*_VAGUE.split(), *LABEL_COLOURS, *FOLDER}
_WORDY = re.compile(r"[^\W\d]+(?:['-][^\W\d]+)*")


def with_headings(parts: list[Part], words: Words, vocabulary: Vocabulary) -> list[Part]:
    """Adds the longest runs of words that name a folder or a title. "Spring fair" is then no season."""
    fixed = {at for part in parts if not _gives_way(part, words) for at in part.span}
    fixed |= {at for at, key in enumerate(words.keys) if not _WORDY.fullmatch(key)}
    telling = [words[at] for at in range(len(words)) if at not in fixed and _is_telling(words[at])]
    headings = vocabulary.headings_with(telling) if telling and len(words) > 1 else ()
    names = [(_tokens(each.text), each) for each in headings]
    parts, at = [_widened(part, words, names, vocabulary) for part in parts], 0
    while names and at < len(words):
        free = next((stop for stop in range(at, len(words)) if stop in fixed), len(words))
        for stop in range(min(free, at + MOST_WORDS), at, -1):
            span = range(at, stop)
            inside = [part for part in parts if part.start < stop and at < part.stop]
            if any(len(part.span) >= len(span) or not {*part.span} <= {*span} for part in inside):
                continue
            most = max(_ceilings(words.keys[at:stop], names), default=DESCRIPTION)
            if most >= (Certainty.EVEN if inside else Certainty.UNLIKELY):
                others = [part for part in parts if part not in inside]
                if found := _judged(span, most, words, others, vocabulary):
                    parts = [*others, found]
                at = found.stop - 1 if found else stop - 1
                break
        at += 1
    return parts


def heading_named(words: Words, vocabulary: Vocabulary) -> Part | None:
    """The folder or title that all the `words` name. One word may be a name's last noun."""
    telling = list(filter(_is_telling, words.keys))
    if not telling or not all(map(_WORDY.fullmatch, words.keys)):
        return None
    names = [(_tokens(each.text), each) for each in vocabulary.headings_with(telling)]
    least = Certainty.EVEN if len(words) == 1 else Certainty.LIKELY
    if max(_ceilings(words.keys, names), default=DESCRIPTION) < least:
        return None
    name = words.name(0, len(words))
    term = Term(Kind.NAME, name, mentions=(name,))
    return Part(0, len(words), (term,), Certainty.EVEN) if vocabulary.tells_apart(name) else None


def _widened(part: Part, words: Words, names: Names, vocabulary: Vocabulary) -> Part:
    """A keyword that is also a folder's name counts for that folder's other pictures too."""
    if part.kind != Kind.KEYWORD or not part.is_doubtful:
        return part
    name = words.name(part.start, part.stop)
    if Certainty.LIKELY in _ceilings(words.keys[part.start : part.stop], names) and vocabulary.tells_apart(
        name
    ):
        return replace(part, terms=tuple(replace(term, mentions=(name,)) for term in part.terms))
    return part


def _gives_way(part: Part, words: Words) -> bool:
    is_word = is_ordinary(words.run(part.start, part.stop))
    return part.is_doubtful and (is_word or part.kind in (Kind.NAME, Kind.KEYWORD))


def _is_telling(key: str) -> bool:
    return len(key) > 2 and not (key in STOP_WORDS or is_filler(key) or {key, _stem(key)} & VAGUE)


def _stem(key: str) -> str:
    return key.removesuffix("s") if len(key) > 3 else key


def _tokens(text: str) -> list[str]:
    """Without dates and numbering."""
    spaced = folded(re.sub(r"(?<=[a-z])(?=[A-Z])|['’]s\b", " ", text))
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", spaced))


def _ceilings(keys: list[str], names: Names) -> Iterator[Certainty]:
    """For each name that has `keys`: all of it is likely, its last noun less so, and another word least."""
    if keys[0] in STOP_WORDS or keys[-1] in STOP_WORDS or not any(map(_is_telling, keys)):
        return
    typed = list(map(_stem, _tokens(" ".join(keys))))
    for tokens, heading in names:
        if f" {' '.join(typed)} " not in f" {' '.join(map(_stem, tokens))} ":
            continue
        own = [key for key in tokens if not (key in STOP_WORDS or key in MONTHS or is_filler(key))]
        nouns = [key for key in own if is_ordinary(key) and _is_telling(key)]
        if all(_stem(key) in typed for key in own):
            yield Certainty.LIKELY
        elif not heading.is_title:  # whose words describe one picture, and are searched as words
            is_named = not is_ordinary(" ".join(keys)) and len(keys) > 1
            is_head = bool(nouns) and _stem(nouns[-1]) in typed
            yield Certainty.LIKELY if is_named else Certainty.EVEN if is_head else Certainty.UNLIKELY


def _judged(span: range, most: int, words: Words, others: list[Part], vocabulary: Vocabulary) -> Part | None:
    name, key = words.name(span.start, span.stop), words.run(span.start, span.stop)
    terms = (Term(Kind.NAME, name, mentions=(name,)),)
    before, after = words[span.start - 1] in FOLDER, words[span.stop] in FOLDER
    if before or after:
        return Part(span.start - before, span.stop + after, terms)
    if len(span) == len(words) or not vocabulary.tells_apart(name):  # the words alone find their bearers
        return None
    part = Part(span.start, span.stop, terms)
    _, prose = context_of(part, words, {at for other in others for at in other.span})
    cue = 0 if words.is_content(span.stop) else cue_for(Kind.NAME, part, words)
    if not is_ordinary(key) and len(span) > 1:
        points = most - prose // 2
    else:
        points = min(Certainty.LIKELY, most + cue) - prose - 2 * words.has_article(span.start)
        if points > DESCRIPTION and cue < STRONG and vocabulary.is_visible(name):
            is_event = bool(cue) or words[span.stop - 1] in OCCASIONS
            is_thing = not {key, *singulars(key)}.isdisjoint(everyday_concepts())
            doubt = 0 if is_event else is_thing + 2 * (most < Certainty.LIKELY)
            points = min(points, Certainty.EVEN) - doubt
    return Part(span.start, span.stop, terms, Certainty(points)) if points > DESCRIPTION else None
