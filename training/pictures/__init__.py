"""Training of the picture detector."""
