"""Filters, which decide what may be ranked at all."""

import datetime
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from django.db.models import Func, Lookup, Q, TextField, Value
from django.db.models.lookups import IContains, IRegex
from pydantic import Field

from apps.indexing.cache import until_changed
from apps.indexing.facets import Facets
from apps.indexing.generations import Generation
from apps.indexing.store.facet_columns import LOCATION, Facet, term_key
from apps.library.batches import batches
from apps.library.folders import FolderNames, as_stored, below
from apps.library.id_arrays import ids_of
from apps.library.models import Collection
from apps.search.models import Entry
from apps.search.query.corpus import Member
from apps.search.query.parser import showing
from apps.search.query.values import Id, PathText, Strict, Text
from lookalike import colour, location
from lookalike.arrays import Flags
from lookalike.errors import UserError
from lookalike.places import names_for

MOST_PIXELS = 10**7
MOST_PARTS = 4  # of a place
NAMED = {
    "place": Facet.PLACE,
    "camera": Facet.CAMERA,
    "lens": Facet.LENS,
    "person": Facet.PERSON,
    "creator": Facet.CREATOR,
    "colour_label": Facet.COLOUR_LABEL,
}
FOLDERS_AT_ONCE = 200  # SQLite limits how deep a condition may be

Pixels = Annotated[int, Field(ge=0, le=MOST_PIXELS)]


class NothingPassesError(UserError):
    """A filter that no picture can pass. A page says why, and a program gets no results."""


class FieldValue(Func):
    """A metadata field by its name. Django's own look-up takes "2020" for a place in a list."""

    template = "(SELECT value FROM json_each(library_image.fields) WHERE key = %(expressions)s)"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(
            compiler, connection, template="(library_image.fields ->> (%(expressions)s)::text)"
        )


class Filters(Strict):
    orientation: Literal["landscape", "portrait", "square"] | None = None
    min_width: Pixels | None = None
    min_height: Pixels | None = None
    date_from: datetime.date | None = None
    date_to: datetime.date | None = None
    year: int | None = Field(default=None, ge=datetime.MINYEAR, le=datetime.MAXYEAR)
    min_rating: int | None = Field(default=None, ge=1, le=5)
    place: Text | None = Field(default=None, description="A town, region or country, or several with commas")
    camera: Text | None = Field(default=None, description="A whole name, or words of it")
    lens: Text | None = Field(default=None, description="A whole name, or words of it")
    person: Text | None = Field(default=None, description="A whole name, or words of it")
    creator: Text | None = Field(default=None, description="A whole name, or words of it")
    colour_label: Text | None = None
    folder: PathText | None = Field(
        default=None,
        description="A path, or else all folders whose path ends so, in any case. With subfolders",
    )
    label: Text | None = Field(default=None, description="A concept, from people or likely by the machine")
    tone: Literal["colour", "monochrome"] | None = None
    main_colour: Text | None = Field(default=None, description=f"One of {', '.join(colour.NAMES)}")
    fields: dict[Text, Text] = Field(default={}, max_length=20, description="Text that a field contains")
    not_in_shortlist: Id | None = None
    until_entry: Id | None = Field(default=None, description="Ignore later entries of that shortlist")

    def allowed(self, member: Member) -> Flags | None:
        """Which rows pass, or None when nothing is filtered."""
        if self.date_from and self.date_to and self.date_from > self.date_to:
            fault = f"“from” ({self.date_from}) is after “until” ({self.date_to})"
            raise NothingPassesError(f"Swap the dates: {fault}.")
        collection, generation = member.collection, member.generation
        tests = list(self._by_facets(generation.facets))
        tests += [_named(member, name, typed) for name in NAMED if (typed := getattr(self, name))]
        if self.folder and self.folder.strip("/\\"):
            tests.append(_in_folder(collection, generation, self.folder))
        for name, text in self.fields.items():
            condition = _of_field(name, text, member.with_location)
            work = partial(_passing, collection, generation, condition)
            tests.append(until_changed(collection, (generation.name, condition), work))
        if self.not_in_shortlist:
            listed = Entry.objects.filter(shortlist=self.not_in_shortlist)
            if self.until_entry is not None:
                listed = listed.filter(pk__lte=self.until_entry)
            tests.append(~generation.flagged(listed.values_list("image", flat=True)))
        if self.label:
            tests.append(showing(member, self.label))
        if self.main_colour:
            if self.main_colour not in colour.NAMES:
                raise UserError(f"“main_colour” is one of {', '.join(colour.NAMES)}.")
            tests.append(generation.main_colours[colour.NAMES.index(self.main_colour)])
        return np.logical_and.reduce(tests) if tests else None

    def _by_facets(self, facets: Facets) -> Iterator[Flags]:
        if self.orientation:
            yield facets.orientations[self.orientation]
        if self.min_width:
            yield facets.sides[0] >= self.min_width
        if self.min_height:
            yield facets.sides[1] >= self.min_height
        if self.tone:
            yield facets.monochrome == (self.tone == "monochrome")
        if self.date_from or self.date_to:
            yield facets.taken_between(self.date_from, self.date_to)
        if self.year:
            yield facets.having(Facet.YEAR, str(self.year))
        if self.min_rating:
            yield facets.ratings >= self.min_rating


def _named(member: Member, name: str, typed: str) -> Flags:
    facet, facets = NAMED[name], member.generation.facets
    if facet not in LOCATION:
        return _bearing(facets, facet, typed, name.replace("_", " "))
    if not member.with_location:
        raise NothingPassesError("This collection does not show where its pictures were taken.")
    for whole in (Facet.PLACE, Facet.TOWN):
        if facets.knows(whole, typed):
            return facets.having(whole, typed)
    parts = [part.strip() for part in typed.split(",")[:MOST_PARTS] if part.strip()] or [typed]
    return np.logical_and.reduce([_bearing(facets, facet, part, name, names_for(part)) for part in parts])


def _bearing(facets: Facets, facet: Facet, typed: str, title: str, aliases: Iterable[str] = ()) -> Flags:
    """By the whole name, or else by all names that have those words: "Hansen", or "X100V"."""
    if names := [name for name in (typed, *aliases) if facets.knows(facet, name)]:
        return facets.having(facet, *names)
    terms, wanted = facets.terms(facet), term_key(typed)
    if words := set(re.findall(r"\w+", wanted)):
        some = (key for key in terms if all(word in key for word in words))
        if names := [key for key in some if words <= {*re.findall(r"\w+", key)}]:
            return facets.having(facet, *names)
    nearest = ", ".join(f"“{terms[key].name}”" for key in get_close_matches(wanted[:100], terms))
    raise NothingPassesError(
        f"No picture has the {title} “{typed}”.{nearest and f' The nearest: {nearest}.'}"
    )


def _in_folder(collection: Collection, generation: Generation, typed: str) -> Flags:
    def folder_names() -> FolderNames:
        return until_changed(collection, "folder names", partial(FolderNames, collection))

    def passing() -> Flags:
        for exact in (typed.strip("/"), typed.replace("\\", "/").strip("/")):
            if len(ids := ids_of(collection.images.readable().filter(below(as_stored(collection, exact))))):
                return generation.flagged(ids)
        if paths := folder_names().ending_in(typed):
            groups = (Q(*map(below, some), _connector=Q.OR) for some in batches(paths, FOLDERS_AT_ONCE))
            return np.logical_or.reduce([_passing(collection, generation, group) for group in groups])
        if nearest := ", ".join(f"“{path}”" for path in folder_names().nearest(typed)):
            raise NothingPassesError(f"No folder is called “{typed}”. The nearest: {nearest}.")
        raise NothingPassesError(f"No folder is called “{typed}”: this collection has no folders.")

    return until_changed(collection, (generation.name, "folder", typed), passing)


def _of_field(name: str, text: str, with_location: bool) -> Q:
    """A field that someone may not see is blank for them, or they could guess it a digit at a time."""
    value = FieldValue(Value(name))
    if with_location:
        return Q(_containing(value, text))
    if location.is_location_name(name):
        return Q(pk=0)
    return Q(_containing(value, text)) & ~Q(IRegex(value, location.COORDINATES))


def _containing(value: FieldValue, text: str) -> Lookup:
    """SQLite's LIKE ignores the case of ASCII letters alone, and its regular expressions are slow."""
    return IContains(value, text) if text and text.isascii() else IRegex(value, re.escape(text) or ".")


def _passing(collection: Collection, generation: Generation, condition: Q) -> Flags:
    return generation.flagged(ids_of(collection.images.filter(condition)))
