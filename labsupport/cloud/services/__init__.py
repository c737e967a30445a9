"""AWS's services, one folder each."""
