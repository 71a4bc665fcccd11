"""Showing what a model heard: along one recording, and sound by sound over a corpus."""
