"""Measures of how well a ranking or a labeller does."""
