"""Reading and writing pictures' files: originals, thumbnails and previews."""
