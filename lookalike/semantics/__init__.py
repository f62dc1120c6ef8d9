"""Concept probabilities: what an image shows."""
