"""Labelled audio: reading it, splitting it and degrading it."""
