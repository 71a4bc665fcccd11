"""From evidence to answers, in one way for every model."""
