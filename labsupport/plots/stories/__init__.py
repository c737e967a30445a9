"""What became of a message or a request, in words."""
