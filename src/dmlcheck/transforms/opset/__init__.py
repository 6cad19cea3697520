"""Converts a model to another opset, one operator version at a time."""
