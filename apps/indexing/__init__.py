"""From a collection's files to the index that search reads."""
