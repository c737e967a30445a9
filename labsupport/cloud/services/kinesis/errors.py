"""Kinesis's refusals. All of them are HTTP 400, throttling included."""

from ...runtime.arns import name_of, parse
from ...runtime.errors import AwsError

THROUGHPUT_EXCEEDED = "ProvisionedThroughputExceededException"


def refusal(code: str, message: str, explanation: str | None = None) -> AwsError:
    return AwsError(code, message, fields={"message": message}, explanation=explanation)


def invalid(message: str) -> AwsError:
    return refusal("InvalidArgumentException", message)


def broken_constraint(field: str, rule: str, value: str = "") -> AwsError:
    return AwsError(
        "ValidationException",
        f"1 validation error detected: Value {value}{' ' if value else ''}at '{field}' failed to "
        f"satisfy constraint: Member must {rule}",
    )


def described(arn: str) -> str:
    return f"{name_of(arn)} under account {parse(arn).account}"


def not_found(arn: str, explanation: str | None = None) -> AwsError:
    return refusal("ResourceNotFoundException", f"Stream {described(arn)} not found.", explanation)


def rate_exceeded(arn: str, shard_id: str, explanation: str) -> AwsError:
    message = f"Rate exceeded for shard {shard_id} in stream {described(arn)}."
    return refusal(THROUGHPUT_EXCEEDED, message, explanation)
