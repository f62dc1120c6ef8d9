"""Resized, recompressed and lightly cropped copies: proposed by vectors, and confirmed on the pixels."""

from lookalike.duplicates.candidates import candidate_pairs, distinct_pairs
from lookalike.duplicates.grouping import groups
from lookalike.duplicates.verification import verify

__all__ = ["candidate_pairs", "distinct_pairs", "groups", "verify"]
