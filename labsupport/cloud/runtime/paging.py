"""How long a page of each listing is, and how each service refuses a token that it never gave.

Source: each operation's documentation and errors in botocore's models.
"""

from typing import NamedTuple


class PageSize(NamedTuple):
    usual: int
    """When the call names no limit."""
    most: int


PAGE_SIZES = {
    "ListDeadLetterSourceQueues": PageSize(1_000, 1_000),
    "ListQueues": PageSize(1_000, 1_000),
    "ListSubscriptions": PageSize(100, 100),
    "ListSubscriptionsByTopic": PageSize(100, 100),
    "ListTopics": PageSize(100, 100),
    "ListEventSourceMappings": PageSize(100, 100),
    "ListFunctions": PageSize(50, 50),
    "ListVersionsByFunction": PageSize(50, 50),
    "ListMetrics": PageSize(500, 500),
    "DescribeLogGroups": PageSize(50, 50),
    "DescribeLogStreams": PageSize(50, 50),
    "FilterLogEvents": PageSize(10_000, 10_000),
    "ListRules": PageSize(100, 100),
    "ListExecutions": PageSize(100, 1_000),
    "ListStateMachines": PageSize(100, 1_000),
    "ListStreams": PageSize(100, 100),
}

BAD_TOKEN_CODES = {
    "apigateway": "BadRequestException",
    "apigatewayv2": "BadRequestException",
    "cloudtrail": "InvalidNextTokenException",
    "cloudwatch": "InvalidNextToken",
    "ec2": "InvalidPaginationToken",
    "events": "InvalidToken",
    "kinesis": "InvalidArgumentException",
    "lambda": "InvalidParameterValueException",
    "logs": "InvalidParameterException",
    "sns": "InvalidParameter",
    "sqs": "InvalidParameterValue",
    "stepfunctions": "InvalidToken",
}
