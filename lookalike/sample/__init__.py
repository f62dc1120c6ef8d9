"""A small labelled collection drawn by code, so that there is something to search on the first visit."""

from lookalike.sample.collection import LABELS, write_sample

__all__ = ["LABELS", "write_sample"]
