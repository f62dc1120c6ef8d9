"""Filters, which decide what may be ranked at all."""

import datetime
import re
from typing import Annotated, Any, Literal

import numpy as np
from django.db.models import F, Func, Q, TextField, Value
from pydantic import Field

from apps.indexing.generations import Generation
from apps.library.models import Collection
from apps.search.models import Entry
from apps.search.values import Id, Strict, Text
from apps.search.wording import concept_number
from lookalike import colour
from lookalike.arrays import Flags
from lookalike.errors import UserError

SQUARE = 1.05  # sides within this ratio
MAIN_SHARE = 0.2  # of a picture, for a colour to count as one of its main ones
LIKELY = 0.5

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
        if conditions := self._conditions():
            named = {f"field_{at}": FieldValue(Value(name)) for at, name in enumerate(self.fields)}
            passing = collection.images.alias(**named).filter(*conditions).values_list("pk", flat=True)
            tests.append(generation.flagged(passing))
        if self.label:
            tests.append(generation.read("content", [concept_number(generation, self.label)])[0] > LIKELY)
        if self.main_colour:
            if self.main_colour not in colour.NAMES:
                raise UserError(f"“main_colour” is one of {', '.join(colour.NAMES)}.")
            tests.append(main_colours(generation)[colour.NAMES.index(self.main_colour)])
        return np.logical_and.reduce(tests) if tests else None

    def _conditions(self) -> list[Q]:
        wide, tall = Q(width__gt=F("height") * SQUARE), Q(height__gt=F("width") * SQUARE)
        folder = (self.folder or "").replace("\\", "/").strip("/")
        listed = Entry.objects.filter(shortlist=self.not_in_shortlist or 0)
        if self.until_entry is not None:
            listed = listed.filter(pk__lte=self.until_entry)
        wishes = [
            (self.orientation == "landscape", wide),
            (self.orientation == "portrait", tall),
            (self.orientation == "square", ~wide & ~tall),
            (self.min_width, Q(width__gte=self.min_width)),
            (self.min_height, Q(height__gte=self.min_height)),
            (self.date_from, Q(date__gte=self.date_from)),
            (self.date_to, Q(date__lte=self.date_to)),
            (folder, Q(path__regex=f"^{re.escape(folder)}/")),  # SQLite's LIKE ignores letter case
            (self.tone, Q(monochrome=self.tone == "monochrome")),
            (self.not_in_shortlist, ~Q(pk__in=listed.values("image"))),
        ]
        wishes += [
            (True, Q(**{f"field_{at}__iregex": re.escape(text) or "."}))
            for at, text in enumerate(self.fields.values())
        ]
        return [condition for wish, condition in wishes if wish]


def main_colours(generation: Generation) -> Flags:
    """Which colour names (11, n) are among each picture's main ones."""
    shares = generation.colour_shares
    return shares >= np.minimum(shares.max(axis=0), MAIN_SHARE)
