"""The search page: its state, what its buttons do, and what it shows."""
