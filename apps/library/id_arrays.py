"""Many ids from the database at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import QuerySet

from lookalike.arrays import Integers

_JOINED = {"sqlite": "group_concat(id)", "postgresql": "string_agg(id::text, ',')"}


def ids_of(rows: QuerySet) -> Integers:
    """The primary keys of `rows`, ascending."""
    return selected_ids(*rows.order_by().values("pk").query.sql_with_params())


def selected_ids(select: str, parameters: Sequence[Any]) -> Integers:
    """What a query of one column finds, ascending.

    They come as one text, because the driver would queue for the interpreter's lock after every row.
    """
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH found (id) AS ({select}) SELECT {_JOINED[connection.vendor]} FROM found", parameters
        )
        return np.sort(np.fromstring(cursor.fetchone()[0] or "", np.int64, sep=","))
