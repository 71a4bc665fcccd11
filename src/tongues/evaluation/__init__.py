"""Measuring a model on a corpus."""
