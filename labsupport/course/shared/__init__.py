"""Scenes, outside systems and diagnoses that two or more labs use."""
