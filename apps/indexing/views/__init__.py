"""Pages for making and looking after collections."""
