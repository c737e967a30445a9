"""The other pictures of a trace, one file each."""
