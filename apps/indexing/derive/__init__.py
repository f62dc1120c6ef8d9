"""What is learned from a whole collection. Each part has a version of its own."""
