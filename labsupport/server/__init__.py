"""The local cloud over HTTP, for the AWS CLI or any SDK in another process."""
