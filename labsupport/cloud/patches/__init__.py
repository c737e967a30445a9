"""Everything that touches botocore, HTTP clients or the standard library."""
