"""`eventlab dev`: the commands of `labsupport.dev`. A hand-out has neither."""
