"""Kinesis's refusals. All of them are HTTP 400, throttling included."""

from ...runtime.arns import name_of, parse
from ...runtime.causes import OverLimit
from ...runtime.errors import AwsError

THROUGHPUT_EXCEEDED = "ProvisionedThroughputExceededException"


def refusal(code: str, message: str) -> AwsError:
    return AwsError(code, message, fields={"message": message})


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


def not_found(arn: str) -> AwsError:
    return refusal("ResourceNotFoundException", f"Stream {described(arn)} not found.")


def rate_exceeded(arn: str, shard_id: str, because: OverLimit) -> AwsError:
    message = f"Rate exceeded for shard {shard_id} in stream {described(arn)}."
    return refusal(THROUGHPUT_EXCEEDED, message).owing_to(because)
