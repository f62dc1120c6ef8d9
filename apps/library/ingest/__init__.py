"""How files become rows: scanning folders, uploads, archives, and the import's report."""
