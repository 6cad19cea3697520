"""Reads the tables under opsets/ and predicts where the runtime places each node."""
