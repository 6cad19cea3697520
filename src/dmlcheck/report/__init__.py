"""The result of a check, and one module for each output format."""
