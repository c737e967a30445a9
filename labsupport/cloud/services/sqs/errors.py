"""SQS's refusals. Each has two codes: the old one that callers see, and the model's name."""

from ...runtime.errors import AwsError

_OLD = "AWS.SimpleQueueService."
_CODES = {
    "InvalidParameterValueException": "InvalidParameterValue",
    "MissingRequiredParameterException": "MissingParameter",
    "QueueNameExists": "QueueAlreadyExists",
    "QueueDoesNotExist": _OLD + "NonExistentQueue",
} | {
    name: _OLD + name
    for name in (
        "BatchEntryIdsNotDistinct",
        "BatchRequestTooLong",
        "EmptyBatchRequest",
        "InvalidBatchEntryId",
        "MessageNotInflight",
        "PurgeQueueInProgress",
        "QueueDeletedRecently",
        "TooManyEntriesInBatchRequest",
    )
}


def refusal(name: str, message: str, status: int = 400) -> AwsError:
    fields = None if name in _CODES else {"message": message}
    return AwsError(_CODES.get(name, name), message, status, query_code=name, fields=fields)


def invalid(message: str) -> AwsError:
    return refusal("InvalidParameterValueException", message)


def invalid_value(parameter: str, value: object, reason: str) -> AwsError:
    return invalid(f"Value {value} for parameter {parameter} is invalid. Reason: {reason}")


def missing(parameter: str) -> AwsError:
    return refusal(
        "MissingRequiredParameterException", f"The request must contain the parameter {parameter}."
    )
