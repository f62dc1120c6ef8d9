"""Resized, recompressed and lightly cropped copies: proposed by vectors, sifted on thumbnails, and
confirmed on the originals."""

from lookalike.duplicates.candidates import candidate_pairs, distinct_pairs
from lookalike.duplicates.comparison import Match, compare
from lookalike.duplicates.grouping import groups
from lookalike.duplicates.verification import verify

__all__ = ["Match", "candidate_pairs", "compare", "distinct_pairs", "groups", "verify"]
