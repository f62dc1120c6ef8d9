"""Parts of pictures, as vectors in the texts' space. docs/research/regions.md gives the method."""
