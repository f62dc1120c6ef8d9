"""Finding a collection's groups of copies."""
