"""The static stage: predicts where the runtime places each node, and what that costs."""
