"""Classifiers that give each picture a probability for each concept."""
