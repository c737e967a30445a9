"""Which calls a shared account may get: reads, and changes to what is shown to be one's own."""

import re
from collections.abc import Iterator
from typing import Any

from botocore.exceptions import ClientError

from ..cloud.runtime.service import Json
from .changes import CHANGES
from .errors import KeepLocalError, SandboxError, is_absence, is_denial
from .journal import TRAFFIC
from .names import rewritten
from .ownership import Ownership

_READING_VERB = re.compile(r"(Get|List|Describe|Head|Filter|Lookup|Simulate)[A-Z]")
_OTHER_READS = {
    "dynamodb": {"Query", "Scan", "BatchGetItem", "TransactGetItems"},
    "events": {"TestEventPattern"},
    "logs": {"TestMetricFilter", "StartQuery"},
    "s3": {"SelectObjectContent"},
    "kms": {"Encrypt", "Decrypt", "GenerateDataKey", "Sign", "Verify"},
    "apigatewayv2": {"ExportApi"},
    "stepfunctions": {"ValidateStateMachineDefinition"},
}
# These take a task, or issue a token.
_NOT_READS = {("stepfunctions", "GetActivityTask"), ("kms", "GetParametersForImport")}

# An ARN in a setting makes AWS send to it or take from it, unless it is of something only used:
# a role, a key, a layer, or the way to an integration.
_RECEIVER = re.compile(
    r"arn:aws:(?!iam:|kms:|apigateway:|states:::|lambda:[\w-]+:\d*:(layer|runtime):)"
    r"""[^\s"'\\]+?(?=/invocations|[\s"'\\]|$)"""
)
# In these, an ARN is only mentioned: it is granted something, matched, or carried as data.
_MENTIONS = re.compile(
    r"(?!RedrivePolicy)\w*(Policy(Document)?|Pattern|Description|Statement|Statements)"
    r"|SourceArn|Environment|Tags|Input|InputTransformer|logEvents|Parameters",
    re.IGNORECASE,
)
# RFC 2606 reserves these, so nobody can confirm a subscription.
_NOBODYS_ADDRESS = re.compile(r"[@.](example\.(com|net|org)|test|invalid|example)$")


def only_reads(service: str, operation: str) -> bool:
    if service == "sts":  # whose other Gets issue credentials
        return operation in ("GetCallerIdentity", "GetAccessKeyInfo")
    by_verb = _READING_VERB.match(operation) and (service, operation) not in _NOT_READS
    return bool(by_verb) or operation in _OTHER_READS.get(service, ())


def check(own: Ownership, service: str, operation: str, params: Json) -> None:
    """Raises, unless the call may be sent."""
    if only_reads(service, operation):
        return
    if reason := _reason_to_keep_local(service, operation, params):
        raise KeepLocalError(reason)
    if (service, operation) not in CHANGES:
        raise SandboxError(
            f"{service} {operation} was not sent. The course has no use for it, and teardown "
            "could not undo it."
        )
    params = rewritten(params, str)  # with lists for tuples, which JMESPath would pass over
    judged: list[object] = []
    for target in CHANGES[service, operation]:
        named = target.named_in(params)
        if not (named or target.optional):
            raise SandboxError(
                f"{operation} was not sent, because it names no {target.kinds[0]} of yours. Take "
                "the name from lab.name(...), or from `given`."
            )
        for name in named:
            _require(own, operation, target.kinds, name)
        judged += named
    for arn in () if operation in TRAFFIC else _receivers_in(params):
        if arn not in judged:
            _require(own, operation, ("receiver",), arn)


def _require(own: Ownership, operation: str, kinds: tuple[str, ...], name: object) -> None:
    try:
        if isinstance(name, str) and any(own.shows(kind, name) for kind in kinds):
            return
    except ClientError as error:
        if is_absence(error):  # as the call itself would have been told
            raise type(error)(error.response, operation) from None
        if not is_denial(error):
            raise
    raise SandboxError(
        f"{operation} was not sent, because {name!r} lacks your prefix and may be "
        "someone else's. Take the name from lab.name(...), or from `given`."
    )


def _receivers_in(value: Any) -> Iterator[str]:
    match value:
        case str():
            yield from (found[0] for found in _RECEIVER.finditer(value))
        case list():
            for member in value:
                yield from _receivers_in(member)
        case {"AttributeName": str(name), "AttributeValue": setting}:
            yield from _receivers_in({name: setting})
        case {"path": "/policy"}:  # a patch to a REST API
            return
        case dict():
            yield from _receivers_in(
                [v for k, v in value.items() if not _MENTIONS.fullmatch(str(k))]
            )


def _reason_to_keep_local(service: str, operation: str, params: Json) -> str | None:
    protocol = str(params.get("Protocol", "")).lower()
    if service in ("cloudtrail", "ec2"):
        return "trails and instances belong to the whole account"
    if service == "sts":
        return "it takes on another identity"
    if service == "sns" and (protocol == "sms" or "PhoneNumber" in params):
        return "text messages cost money, and would go to a real phone"
    if protocol.startswith("email") and _NOBODYS_ADDRESS.search(str(params.get("Endpoint"))):
        return "nobody could read the mail to that address"
    if operation == "PutFunctionRecursionConfig" and params.get("RecursiveLoop") == "Allow":
        return "a loop could then run without end"
    return None
