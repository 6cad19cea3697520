"""Error logs, HRESULTs and installation checks."""
