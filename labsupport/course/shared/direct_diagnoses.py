"""Why a request to a direct integration was not stored, or was stored and denied."""

import json
from typing import Any

from ...cloud.runtime.arns import name_of
from ...cloud.runtime.journeys import label_of
from ...cloud.runtime.service import Json
from ...cloud.services.apigateway import Answered
from ...grading import Evidence, MistakeError
from ...plots.charts.responses import was_stored
from ...plots.stories.request_story import account_of, said_by

PATIENCE_SECONDS = 31
"""Longer than any integration's timeout, so that every request has its answer."""

# A part of the reason that the trace gives: the diagnosis, and what to do about it.
_CAUSES = {
    "template fails at": ("template-error", ""),
    "could not assume": ("role-not-assumed", "Give the role's ARN as the credentials."),
    "no template for": ("no-template", "Templates are chosen by the request's Content-Type."),
    "are throttled": ("throttled-at-door", ""),
    " throttles ": ("throttled-at-door", "A limit at the API refuses the peak. It adds no room."),
    "not been deployed": ("not-deployed", ""),
    "has no route": ("no-route", ""),
    "has no method": ("no-route", ""),
    "does not have": ("missing-parameter", ""),
    "was denied": ("denied", ""),
    "must be Base64": (
        "not-base64",
        "boto3 encodes Data for you, and a template must do it itself.",
    ),
    "is not JSON": (
        "not-json",
        "That is the template's output. $input.json brings its own quotes and $input.path none, "
        "and Data must be Base64, in quotes.",
    ),
    "found no Action": ("not-a-form", "Map integration.request.header.Content-Type."),
    "not found": ("wrong-target", ""),
    "does not exist": ("wrong-target", ""),
    "only POST": ("wrong-verb", "Set integrationHttpMethod."),
}


def answers_by_label(seen: Evidence) -> dict[str, Answered]:
    return {label_of(answer.body): answer for answer in seen.of(Answered)}


def is_success(answer: Answered) -> bool:
    return 200 <= answer.status < 300


def require_accepted(answer: Answered) -> None:
    """It went straight to the service, which stored it, and its sender was told so."""
    label = label_of(answer.body)
    if answer.function:
        raise MistakeError(
            "function-in-between",
            f"{label} went to the function {name_of(answer.function)}.",
            "that can work, but the task is to have API Gateway call the service itself.",
        )
    if not was_stored(answer):
        cause = said_by(answer.backend) if answer.backend else account_of(answer)
        known = (found for sign, found in _CAUSES.items() if sign in cause)
        diagnosis, advice = next(known, ("rejected" if answer.backend else "no-integration", ""))
        if diagnosis == "no-integration":
            cause = (
                answer.reason or "the method still has its mock integration, which calls nothing"
            )
        told = f"{'but' if is_success(answer) else 'and'} its sender was told {answer.status}"
        raise MistakeError(
            diagnosis,
            f"{label} was not stored, {told}.",
            f"{cause}. {advice}".rstrip(),
            picture=f'.why("{label}")',
        )
    if not is_success(answer):
        cause = (
            answer.reason or f"the integration response {answer.status} was chosen for a success"
        )
        if "none is the default" in cause:
            cause += ". Call put_integration_response after each put_integration"
        raise MistakeError(
            "stored-but-refused",
            f"{label} was stored, but its sender was told {answer.status}, and may send it again.",
            f"{cause}.",
            picture=f'.why("{label}")',
        )


def holds(text: str, sent: Json) -> bool:
    """Whether it is that JSON, with any spacing, and perhaps with fields added."""
    found = parsed(text)
    return isinstance(found, dict) and all(found.get(key) == value for key, value in sent.items())


def parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


def excerpt(text: str, most: int = 70) -> str:
    shown = text.strip().replace("\n", "⏎")
    return f"`{shown[:most]}{'…' if len(shown) > most else ''}`"
