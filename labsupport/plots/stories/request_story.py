"""What became of a request that went to a service, and not to a function."""

from collections.abc import Sequence

from ...cloud import trace
from ...cloud.runtime.journeys import label_of
from ...cloud.services.apigateway import Answered, BackendCall

_MOST_REQUESTS = 6
_SERVICES = {
    "dynamodb": "DynamoDB",
    "events": "EventBridge",
    "sns": "SNS",
    "sqs": "SQS",
    "stepfunctions": "Step Functions",
}


def request_stories(events: Sequence[trace.Event], label: str) -> list[str]:
    """Of the requests whose body has this label. Empty if there were none."""
    lines = [
        f"{answer.method} {answer.path} got {answer.status}: {account_of(answer)}."
        for answer in events
        if isinstance(answer, Answered) and not answer.function and label_of(answer.body) == label
    ]
    if len(lines) > _MOST_REQUESTS:
        lines[_MOST_REQUESTS - 2 : -1] = [f"… and {len(lines) - _MOST_REQUESTS + 1:,} more."]
    return ["\n".join(lines)] if lines else []


def account_of(answer: Answered) -> str:
    """What the service said, and what API Gateway made of it."""
    call = answer.backend
    if call is None:
        return answer.reason or "that is what its integration response says"
    said = said_by(call)
    if answer.reason:
        return f"{said}, but {answer.reason}"
    if call.status >= 400 and answer.status < 300:
        return f"{said}. The integration response turned that into {answer.status}"
    return said


def said_by(call: BackendCall) -> str:
    service = _SERVICES.get(call.service, call.service.title())
    if not call.error:
        return f"{service} accepted {call.action}"
    code = f" {call.error}" if call.status >= 400 else ""
    return f"{service} answered {call.status}{code} ({call.explanation.rstrip('.')})"
