"""Quantised columns, and the scans that choose candidates from a large collection."""
