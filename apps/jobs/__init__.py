"""The job table and the workers that empty it."""
