"""The index on disk. `format` defines it; the other modules read, write and merge it."""
