"""Running work on the allowed cores, and keeping its results."""
