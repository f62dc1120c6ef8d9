"""One search, whichever interface asks: its words, filters and examples, and the ranking of them."""
