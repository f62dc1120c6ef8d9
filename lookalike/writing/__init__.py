"""The words that are written in pictures: reading them, finding them, and comparing them."""
