"""The ways in which the local cloud says no."""

from typing import Any

from .cause import NO_CAUSE, Cause
from .causes import ServiceError
from .runaways import Runaway


class AwsError(Exception):
    """A refusal that AWS would give too. The caller sees it as botocore's own exception."""

    def __init__(
        self,
        code: str,
        message: str,
        status: int = 400,
        *,
        query_code: str | None = None,
        blames_sender: bool = False,
        fields: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
        self.status = status
        self.query_code = query_code
        self.blames_sender = blames_sender
        self.fields = fields or {}
        self.because: Cause = ServiceError(code, message)
        """For the trace, which may say more than AWS tells the caller."""

    def owing_to(self, cause: Cause) -> "AwsError":
        self.because = cause
        return self

    def response(self) -> dict[str, Any]:
        error = {"Code": self.code, "Message": self.message}
        if self.query_code:
            error["QueryErrorCode"] = self.query_code
        if self.query_code or self.blames_sender:
            error["Type"] = "Sender"
        return {"Error": error, **self.fields, "ResponseMetadata": {"HTTPStatusCode": self.status}}


class NotModelledError(NotImplementedError):
    """AWS offers this and the local cloud does not."""

    def __init__(self, what: str) -> None:
        super().__init__(what)
        self.what = what

    def __str__(self) -> str:
        return (
            f"The local cloud does not model {self.what}. "
            "Do without it, or see docs/fidelity.md for what is modelled."
        )


class AnswerLostError(Exception):
    """The call took effect, and the connection closed before its answer came."""


class RunawayError(RuntimeError):
    """The simulation reached one of its own limits. The message names the loop."""

    because: Cause = NO_CAUSE

    @classmethod
    def of(cls, runaway: Runaway) -> "RunawayError":
        error = cls(f"{runaway} {runaway.way_out}".rstrip())
        error.because = runaway
        return error
