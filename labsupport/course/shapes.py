"""The public import for lab 04's explorer."""

from .lab04_dead_letters.shapes import *  # noqa: F403
