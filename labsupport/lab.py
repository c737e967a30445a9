"""The public import for the class of the `lab` object."""

from .notebook.lab import Lab

__all__ = ["Lab"]
