"""The largest inputs that are accepted. Each is above real use, and is checked before the work."""

MAX_PIXELS = 160_000_000  # a medium-format camera has 151 million
