"""Front ends: speech to features."""
