"""`dmlcheck check`: runs the stages in order, and assembles the report."""
