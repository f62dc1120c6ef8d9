"""Metadata tables in every format: CSV, JSON and workbooks."""
