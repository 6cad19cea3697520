"""Reads a model and says what can be known of it. Knows nothing of DirectML."""
