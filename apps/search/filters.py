"""Filters, which decide what may be ranked at all."""

import datetime
import re
from typing import Annotated, Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
from django.db.models import F, Func, Q, QuerySet, TextField, Value
from pydantic import Field

from apps.indexing.generations import Generation
from apps.library.folders import below
from apps.library.models import Collection, Image
from apps.search.models import Entry
from apps.search.values import Id, Strict, Text
from apps.search.wording import concept_number
from lookalike import colour
from lookalike.arrays import Flags
from lookalike.errors import UserError

SQUARE = 1.05  # sides within this ratio
LIKELY = 0.5
REMEMBERED = 16  # filters for each generation

Pixels = Annotated[int, Field(ge=0, le=10**7)]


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
    folder: Text | None = Field(default=None, description="With its subfolders")
    label: Text | None = Field(default=None, description="A concept, from people or likely by the machine")
    tone: Literal["colour", "monochrome"] | None = None
    main_colour: Text | None = Field(default=None, description=f"One of {', '.join(colour.NAMES)}")
    fields: dict[Text, Text] = Field(default={}, max_length=20, description="Text that a field contains")
    not_in_shortlist: Id | None = None
    until_entry: Id | None = Field(default=None, description="Ignore later entries of that shortlist")

    def allowed(self, collection: Collection, generation: Generation) -> Flags | None:
        """Which rows pass, or None when nothing is filtered."""
        tests = []
        if pixels := self._of_pixels():
            tests.append(_remembered(collection, generation, pixels))
        if conditions := self._of_metadata():
            named = {f"field_{at}": FieldValue(Value(name)) for at, name in enumerate(self.fields)}
            tests.append(_among(generation, collection.images.alias(**named).filter(*conditions)))
        if self.not_in_shortlist:
            listed = Entry.objects.filter(shortlist=self.not_in_shortlist)
            if self.until_entry is not None:
                listed = listed.filter(pk__lte=self.until_entry)
            tests.append(~generation.flagged(listed.values_list("image", flat=True)))
        if self.label:
            tests.append(generation.read("content", [concept_number(generation, self.label)])[0] > LIKELY)
        if self.main_colour:
            if self.main_colour not in colour.NAMES:
                raise UserError(f"“main_colour” is one of {', '.join(colour.NAMES)}.")
            tests.append(generation.main_colours[colour.NAMES.index(self.main_colour)])
        return np.logical_and.reduce(tests) if tests else None

    def _of_pixels(self) -> tuple[Q, ...]:
        wide, tall = Q(width__gt=F("height") * SQUARE), Q(height__gt=F("width") * SQUARE)
        wishes = [
            (self.orientation == "landscape", wide),
            (self.orientation == "portrait", tall),
            (self.orientation == "square", ~wide & ~tall),
            (self.min_width, Q(width__gte=self.min_width)),
            (self.min_height, Q(height__gte=self.min_height)),
            (self.tone, Q(monochrome=self.tone == "monochrome")),
        ]
        return tuple(condition for wish, condition in wishes if wish)

    def _of_metadata(self) -> list[Q]:
        folder = (self.folder or "").replace("\\", "/").strip("/")
        wishes: list[tuple[object, Q]] = [
            (self.date_from, Q(date__gte=self.date_from)),
            (self.date_to, Q(date__lte=self.date_to)),
            (folder, below(folder)),
        ]
        wishes += [
            (True, Q(**{f"field_{at}__iregex": re.escape(text) or "."}))
            for at, text in enumerate(self.fields.values())
        ]
        return [condition for wish, condition in wishes if wish]


def _among(generation: Generation, images: QuerySet[Image]) -> Flags:
    return generation.flagged(images.values_list("pk", flat=True).iterator())


_passing: WeakKeyDictionary[Generation, dict[tuple[Q, ...], Flags]] = WeakKeyDictionary()


def _remembered(collection: Collection, generation: Generation, conditions: tuple[Q, ...]) -> Flags:
    """Only for `conditions` on pixels, which cannot change without a new generation."""
    known = _passing.setdefault(generation, {})
    if (flags := known.get(conditions)) is None:
        if len(known) >= REMEMBERED:
            known.clear()
        flags = known[conditions] = _among(generation, collection.images.filter(*conditions))
    return flags
