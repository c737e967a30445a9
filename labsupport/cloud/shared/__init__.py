"""Rules that several services have in common."""
