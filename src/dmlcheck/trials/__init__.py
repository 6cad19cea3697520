"""Runs a model: inputs, the CPU trace, and trials on the device."""
