"""The algorithms behind Lookalike: arrays in, arrays out, and no Django."""

DEFAULT_MODEL = "google/siglip2-base-patch16-224"
