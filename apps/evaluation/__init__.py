"""Experiments on collections and on files of features, and their reports."""
