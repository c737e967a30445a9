"""Whether a name, an ARN, a URL or an id is shown to be one learner's."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from botocore.exceptions import ClientError

from ..cloud.runtime.service import Json
from .errors import is_absence
from .ledger import Item
from .names import Owner

# Every way to spell one of a learner's own. {arn} is a Region and this account.
_SPELLINGS = {
    "queue": r"(arn:aws:sqs:{arn}:|https?://[\w.:-]+/{account}/)?{own}",
    "topic": r"(arn:aws:sns:{arn}:)?{own}",
    "function": r"((arn:aws:lambda:{arn}|{account}):function:)?{own}",
    "table": r"(arn:aws:dynamodb:{arn}:table/)?{own}(/(stream|index)/[^/]+)?",
    "bucket": r"(arn:aws:s3:::)?{own}(/.*)?",
    "stream": r"(arn:aws:kinesis:{arn}:stream/)?{own}(/consumer/[^/]+)?",
    "delivery stream": r"(arn:aws:firehose:{arn}:deliverystream/)?{own}",
    "alarm": r"(arn:aws:cloudwatch:{arn}:alarm:)?{own}.*",
    "namespace": r"{own}.*",
    "log group": r"(arn:aws:logs:{arn}:log-group:)?(/aws/(vendedlogs/)?[a-z-]+/)?{own}.*",
    "bus": r"(arn:aws:events:{arn}:event-bus/)?{own}",
    "usable bus": r"(arn:aws:events:{arn}:event-bus/)?({own}|default)",
    "source": r"{own}.*",
    "rule": r"(arn:aws:events:{arn}:rule/({own}/)?)?{own}",
    "archive": r"(arn:aws:events:{arn}:(archive|replay)/)?{own}",
    "state machine": r"(arn:aws:states:{arn}:(stateMachine|execution):)?{own}",
    "role": r"(arn:aws:iam::{account}:role/([^/]+/)*)?{own}",
    "policy": r"(arn:aws:iam::{account}:policy/([^/]+/)*)?{own}",
    "alias": r"(arn:aws:kms:{arn}:)?alias/{own}.*",
    "API name": r"{own}.*",
}
_RECEIVERS = (
    *("queue", "topic", "function", "table", "bucket", "stream", "delivery stream", "log group"),
    *("usable bus", "rule", "archive", "state machine"),
)


@dataclass(frozen=True)
class Ownership:
    """In one Region. What is known only by an id is in the ledger, or is looked up."""

    owner: Owner
    account: str
    region: str
    read: Callable[..., Json]
    """Makes a call, given the service, the Region, the operation and its parameters."""
    noted: Callable[[], Collection[Item]] = tuple

    def shows(self, kind: str, text: str) -> bool:
        if kind == "receiver":
            return text.startswith("arn:") and any(self.shows(k, text) for k in _RECEIVERS)
        if kind not in _SPELLINGS:
            return Item(kind, self.region, text) in self.noted() or _LOOKUPS[kind](self, text)
        parts = {"arn": f"[a-z0-9-]+:{self.account}", "own": f"{self.owner.prefix}[^/]*"}
        return bool(re.fullmatch(_SPELLINGS[kind].format(account=self.account, **parts), text))

    def ask(self, service: str, operation: str, **params: object) -> Json:
        return self.read(service, self.region, operation, **params)


def _mapping(own: Ownership, text: str) -> bool:
    uuid = text.removeprefix(f"arn:aws:lambda:{own.region}:{own.account}:event-source-mapping:")
    if ":" in uuid:
        return False
    found = own.ask("lambda", "GetEventSourceMapping", UUID=uuid)
    return own.shows("function", found["FunctionArn"])


def _api_id(own: Ownership, collection: str, text: str) -> str | None:
    found = re.fullmatch(rf"arn:aws:apigateway:{own.region}::/{collection}/(\w+)(/.*)?", text)
    return found[1] if found else None if ":" in text else text


def _rest_api(own: Ownership, text: str) -> bool:
    if not (api := _api_id(own, "restapis", text)):
        return False
    found = own.ask("apigateway", "GetRestApi", restApiId=api)
    return own.shows("API name", found["name"]) or own.owner.tagged(found.get("tags", {}))


def _http_api(own: Ownership, text: str) -> bool:
    if not (api := _api_id(own, "apis", text)):
        return False
    found = own.ask("apigatewayv2", "GetApi", ApiId=api)
    return own.shows("API name", found["Name"]) or own.owner.tagged(found.get("Tags", {}))


def _key(own: Ownership, text: str) -> bool:
    """Anyone may point an alias at a key, so only its tags say whose it is."""
    if "alias/" in text:
        text = own.ask("kms", "DescribeKey", KeyId=text)["KeyMetadata"]["KeyId"]
    tags = own.ask("kms", "ListResourceTags", KeyId=text)["Tags"]
    return own.owner.tagged({tag["TagKey"]: tag["TagValue"] for tag in tags})


def _move_task(own: Ownership, handle: str) -> bool:
    listed = own.ask("sqs", "ListQueues", QueueNamePrefix=own.owner.prefix).get("QueueUrls", [])
    noted = [i.name for i in own.noted() if (i.kind, i.region) == ("queue", own.region)]
    for name in dict.fromkeys([*(url.rpartition("/")[2] for url in listed), *noted]):
        arn = f"arn:aws:sqs:{own.region}:{own.account}:{name}"
        try:
            tasks = own.ask("sqs", "ListMessageMoveTasks", SourceArn=arn).get("Results", [])
        except ClientError as error:
            if not is_absence(error):
                raise
            continue
        if any(task.get("TaskHandle") == handle for task in tasks):
            return True
    return False


_LOOKUPS = {
    "mapping": _mapping,
    "REST API": _rest_api,
    "HTTP API": _http_api,
    "key": _key,
    "move task": _move_task,
}
