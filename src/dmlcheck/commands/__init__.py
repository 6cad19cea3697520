"""Each command as a function that returns data. `cli` parses flags and prints."""
