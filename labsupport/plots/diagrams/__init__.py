"""A blueprint as boxes and arrows."""
