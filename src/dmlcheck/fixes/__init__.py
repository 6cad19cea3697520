"""Rewrites that cure findings, and the proof that they change no result."""
