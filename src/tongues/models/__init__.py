"""Models: their stages, their file, and the built-in ones."""
