"""What the user wants checked, and which results should stop a commit or a build."""
