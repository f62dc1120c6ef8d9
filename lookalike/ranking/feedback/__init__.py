"""Scoring pictures by a searcher's marks: Eq. 4, the adaptive model, QBSE and RIS."""
