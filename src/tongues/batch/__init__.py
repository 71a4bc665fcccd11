"""Whole archives: resumable runs, and checking labels."""
