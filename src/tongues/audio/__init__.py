"""From media to windows of speech."""
