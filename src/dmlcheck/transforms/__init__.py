"""Edits of a model: rewrites of nodes, and changes of opset. Nothing here runs a model."""
