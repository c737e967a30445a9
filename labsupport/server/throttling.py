"""How each service refuses a call when it throttles. Source: botocore's models and retry rules."""

from ..cloud.runtime.errors import AwsError

_THROTTLING = ("Throttling", "Rate exceeded", 400)
_TOO_MANY = ("TooManyRequestsException", "Too Many Requests", 429)
_THROUGHPUT = ("ProvisionedThroughputExceededException", "Rate exceeded", 400)
_SLOW_DOWN = ("ServiceUnavailableException", "Slow down.", 500)
_THROTTLES = {
    "apigateway": _TOO_MANY,
    "apigatewayv2": _TOO_MANY,
    "cloudwatch": _THROTTLING,
    "ec2": ("RequestLimitExceeded", "Request limit exceeded.", 503),
    "firehose PutRecord": _SLOW_DOWN,
    "firehose PutRecordBatch": _SLOW_DOWN,
    "iam": _THROTTLING,
    "kinesis": ("LimitExceededException", "Rate exceeded", 400),
    "kinesis GetRecords": _THROUGHPUT,
    "kinesis GetShardIterator": _THROUGHPUT,
    "kinesis PutRecord": _THROUGHPUT,
    "kinesis PutRecords": _THROUGHPUT,
    "lambda": ("TooManyRequestsException", "Rate exceeded", 429),
    "s3": ("SlowDown", "Please reduce your request rate.", 503),
    "sns": _THROTTLING,
    "sqs": ("RequestThrottled", "Request is throttled.", 403),
    "sts": _THROTTLING,
}
_USUAL_THROTTLE = ("ThrottlingException", "Rate exceeded", 400)


def throttled(service: str, operation: str) -> AwsError:
    usual = _THROTTLES.get(service, _USUAL_THROTTLE)
    return AwsError(*_THROTTLES.get(f"{service} {operation}", usual))
