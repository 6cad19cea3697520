"""`dmlcheck fix`: plans edits, compares their results with the original, and saves the model."""
