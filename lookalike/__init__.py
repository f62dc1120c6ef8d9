"""The algorithms behind Lookalike: arrays in, arrays out, and no Django."""

from lookalike import environment

DEFAULT_MODEL = "google/siglip2-base-patch16-224"
DEFAULT_MEGAPIXELS = 300

environment.switch_off_telemetry()
environment.find_room_for_caches()
