"""A generation's pairwise distances: complete tables while they fit, and nearest neighbours at every size."""

import numpy as np
from django.conf import settings

from apps.indexing.drafts import Draft
from apps.indexing.generations import CUES, vectors_in
from apps.jobs.models import Report
from lookalike.neighbours import nearest_vectors
from lookalike.ranking.tables import NEIGHBOURS, fill_table, nearest_by_shortfall


def write_tables(draft: Draft, has_tables: bool, progress: Report) -> None:
    images = len(draft.arrays["ids"])
    for cue in CUES:
        if has_tables and len(draft.arrays[cue]):
            table = draft.blank(f"{cue}-table", (images, images), np.uint16)
            fill_table(draft.arrays[cue], table, threads=settings.THREADS, progress=progress)
    neighbours = nearest_by_shortfall(draft.arrays["colour"], threads=settings.THREADS, progress=progress)
    draft.put({"colour-neighbours": neighbours})
    if (vectors := vectors_in(draft.arrays)) is not None:
        draft.put({"content-neighbours": nearest_vectors(vectors, NEIGHBOURS, progress=progress)})
