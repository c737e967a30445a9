"""S3's refusals. Their details stand beside the code and the message."""

from typing import Any

from ...runtime.errors import AwsError


class S3Error(AwsError):
    def __init__(self, code: str, message: str, status: int = 400, **details: str) -> None:
        super().__init__(code, message, status)
        self._details = details

    def response(self) -> dict[str, Any]:
        response = super().response()
        response["Error"] |= self._details
        return response


class NotModelledWarning(UserWarning):
    """A setting was saved as on AWS, and will have no effect here."""


def invalid(message: str, name: str = "", value: str = "") -> S3Error:
    argument = {"ArgumentName": name, "ArgumentValue": value} if name else {}
    return S3Error("InvalidArgument", message, 400, **argument)


def malformed() -> S3Error:
    return S3Error(
        "MalformedXML",
        "The XML you provided was not well-formed or did not validate against our published schema",
    )
