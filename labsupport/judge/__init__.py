"""Searching for the fault that breaks a design. It knows no lesson."""
