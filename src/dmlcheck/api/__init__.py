"""The Python API: it checks the arguments, calls a command, and returns plain results."""
