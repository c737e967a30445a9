"""DynamoDB. moto keeps the tables."""
