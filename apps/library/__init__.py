"""Collections, their files and metadata, and who may see them."""
