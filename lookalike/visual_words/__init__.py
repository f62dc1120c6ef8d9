"""Bags of visual words: dense patches, their vocabularies, and the ways to join shape and colour."""
