"""Pages for searchers. All work without JavaScript; htmx swaps in parts of the same HTML."""
