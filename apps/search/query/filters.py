"""Filters, which decide what may be ranked at all."""

import datetime
import re
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from django.db.models import F, Func, Lookup, Q, TextField, Value
from django.db.models.lookups import IContains, IRegex
from pydantic import Field

from apps.indexing.cache import remembered, until_changed
from apps.indexing.generations import Generation
from apps.library.batches import batches
from apps.library.folders import FolderNames, below
from apps.library.id_arrays import ids_of
from apps.library.models import Collection
from apps.search.models import Entry
from apps.search.query.corpus import Member
from apps.search.query.parser import showing
from apps.search.query.values import Id, Strict, Text
from lookalike import colour, location
from lookalike.arrays import Flags
from lookalike.errors import UserError

SQUARE = 1.05  # sides within this ratio
MOST_PIXELS = 10**7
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
    folder: Text | None = Field(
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
        collection, generation, tests = member.collection, member.generation, []
        if size := self._of_size():  # which cannot change without a new generation
            tests.append(remembered((generation.name, size), partial(_passing, collection, generation, size)))
        if self.folder and self.folder.strip("/\\"):
            tests.append(_in_folder(collection, generation, self.folder))
        for condition in self._of_rows(member.with_location):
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

    def _of_size(self) -> Q:
        wide, tall = Q(width__gt=F("height") * SQUARE), Q(height__gt=F("width") * SQUARE)
        wishes = [
            (self.orientation == "landscape", wide),
            (self.orientation == "portrait", tall),
            (self.orientation == "square", ~wide & ~tall),
            (self.min_width, Q(width__gte=self.min_width)),
            (self.min_height, Q(height__gte=self.min_height)),
        ]
        return Q(*(condition for wish, condition in wishes if wish))

    def _of_rows(self, with_location: bool) -> list[Q]:
        """Conditions on what a run may change while the generation stays the same."""
        tone = Q(monochrome=self.tone == "monochrome") if self.tone else Q()
        dates = [(self.date_from, Q(date__gte=self.date_from)), (self.date_to, Q(date__lte=self.date_to))]
        conditions = [Q(*(condition for wish, condition in dates if wish)), tone]
        conditions += [_of_field(name, text, with_location) for name, text in self.fields.items()]
        return [condition for condition in conditions if condition]


def _in_folder(collection: Collection, generation: Generation, typed: str) -> Flags:
    def folder_names() -> FolderNames:
        return until_changed(collection, "folder names", partial(FolderNames, collection))

    def passing() -> Flags:
        for exact in (typed.strip("/"), typed.replace("\\", "/").strip("/")):
            if len(ids := ids_of(collection.images.readable().filter(below(exact)))):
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
