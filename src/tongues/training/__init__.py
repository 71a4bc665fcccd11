"""From a corpus to a calibrated model."""
