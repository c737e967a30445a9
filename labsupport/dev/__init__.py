"""Tools for those who maintain the course. A hand-out has none of them."""
