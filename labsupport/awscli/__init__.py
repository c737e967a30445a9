"""`%%aws` cells: the real AWS CLI in a notebook."""
