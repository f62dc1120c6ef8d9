"""The algorithms behind Lookalike: arrays in, arrays out, and no Django."""
