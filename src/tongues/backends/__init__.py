"""Back ends: from features to a score for each class."""
