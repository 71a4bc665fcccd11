"""Timelines as subtitles, labels, pictures and audio files."""
