"""Lambda's refusals."""

import re

from ...runtime.errors import AwsError
from ...runtime.service import Call


def check_pattern(call: Call, *path: str) -> None:
    """Refuse a parameter that breaks its pattern in botocore's model, as a URL for an ARN does."""
    value, shape = call.params, call.shape
    for name in path:
        if shape is None or name not in value:
            return
        value, shape = value[name], shape.members[name]
    pattern = shape.metadata["pattern"]
    if not re.fullmatch(pattern, str(value)):
        place = ".".join(name[0].lower() + name[1:] for name in path)
        raise AwsError(
            "ValidationException",
            f"1 validation error detected: Value '{value}' at '{place}' failed to satisfy "
            f"constraint: Member must satisfy regular expression pattern: {pattern}",
        )


def invalid(message: str) -> AwsError:
    fields = {"Type": "User", "message": message}
    return AwsError("InvalidParameterValueException", message, fields=fields)


def not_found(message: str) -> AwsError:
    return AwsError(
        "ResourceNotFoundException", message, 404, fields={"Type": "User", "Message": message}
    )


def conflict(message: str) -> AwsError:
    return AwsError(
        "ResourceConflictException", message, 409, fields={"Type": "User", "message": message}
    )


class ThrottleError(AwsError):
    def __init__(self, reason: str) -> None:
        fields = {"Reason": reason, "Type": "User", "message": "Rate Exceeded."}
        super().__init__("TooManyRequestsException", "Rate Exceeded.", 429, fields=fields)


class RecursionStoppedError(AwsError):
    def __init__(self) -> None:
        message = "Lambda has detected your function being invoked in a recursive loop."
        fields = {"Type": "User", "Message": message}
        super().__init__("RecursiveInvocationException", message, fields=fields)
