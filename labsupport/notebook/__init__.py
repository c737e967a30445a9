"""What a learner meets in a notebook: the `lab` object and the workspace."""
