"""Reading a searcher's English: which words are dates, ratings, names or negations, and which describe."""
