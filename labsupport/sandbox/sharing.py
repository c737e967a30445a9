"""Making a shared account look like one's own: listings, and rules on the default bus."""

import json
from collections.abc import Callable
from typing import Any

from ..cloud.runtime.service import Json
from .errors import KeepLocalError
from .ledger import Item, Ledger
from .names import Owner

# For each listing: its list, and the field that says whose an entry is.
_LISTINGS: dict[str, tuple[tuple[str, str | None], ...]] = {
    "ListQueues": (("QueueUrls", None),),
    "ListTopics": (("Topics", "TopicArn"),),
    "ListSubscriptions": (("Subscriptions", "TopicArn"),),
    "ListFunctions": (("Functions", "FunctionName"),),
    "ListEventSourceMappings": (("EventSourceMappings", "FunctionArn"),),
    "DescribeAlarms": (("MetricAlarms", "AlarmName"), ("CompositeAlarms", "AlarmName")),
    "ListTables": (("TableNames", None),),
    "ListStreams": (("StreamNames", None), ("StreamSummaries", "StreamName")),
    "ListDeliveryStreams": (("DeliveryStreamNames", None),),
    "ListKeys": (("Keys", "KeyId"),),
    "ListEventBuses": (("EventBuses", "Name"),),
    "ListRules": (("Rules", "Arn"),),
    "ListArchives": (("Archives", "ArchiveName"),),
    "ListStateMachines": (("stateMachines", "name"),),
    "DescribeTrails": (("trailList", "Name"),),
    "GetRestApis": (("items", "name"),),
    "GetApis": (("Items", "Name"),),
    "ListBuckets": (("Buckets", "Name"),),
    "ListRoles": (("Roles", "RoleName"),),
    "DescribeLogGroups": (("logGroups", "logGroupName"),),
}


class OwnView:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._owner = ledger, ledger.owner
        self._queues: dict[tuple[str, str], str | None] = {}
        """By Region and name: the URL of each that was created here, or None once deleted."""
        self._old_apis: set[str] = set()

    def hide(self, cleared: list[Item]) -> None:
        """A listing may go on showing a deleted queue, and an API may be waiting its turn."""
        queues = [(item.region, item.name) for item in cleared if item.kind == "queue"]
        self._queues = dict.fromkeys([*self._queues, *queues])
        self._old_apis = {item.name for item in cleared if item.kind == "REST API"}

    def apply(self, operation: str, region: str, params: Json, response: Json) -> None:
        """Changes `response` in place."""
        keys = {item.name for item in self._ledger.items} if operation == "ListKeys" else set()
        _keep_own(operation, response, lambda name: self._owner.named(name) or name in keys)
        _widen_again(self._owner, response)
        match operation:
            case "CreateQueue":
                self._queues[region, params["QueueName"]] = response["QueueUrl"]
            case "DeleteQueue":
                self._queues[region, _last_part(params["QueueUrl"])] = None
            case "ListQueues":
                if urls := self._queues_now(region, params, response.pop("QueueUrls", [])):
                    response["QueueUrls"] = urls
            case "GetRestApis" if "items" in response:
                response["items"] = [a for a in response["items"] if a["id"] not in self._old_apis]

    def _queues_now(self, region: str, params: Json, listed: list[str]) -> list[str]:
        """SQS's own listing can be a minute out of date."""
        urls = [url for url in listed if (region, _last_part(url)) not in self._queues]
        for (place, name), url in self._queues.items():
            wanted = place == region and name.startswith(params.get("QueueNamePrefix", ""))
            urls += [url] if url and wanted and "NextToken" not in params else []
        return sorted(urls)


def _last_part(url: str) -> str:
    return url.rpartition("/")[2]


def _keep_own(operation: str, response: Json, is_own: Callable[[str], bool]) -> None:
    for key, field in _LISTINGS.get(operation, ()):
        if key in response:
            named = ((entry, entry[field] if field else entry) for entry in response[key])
            shared = "default" if operation == "ListEventBuses" else None
            response[key] = [entry for entry, name in named if is_own(name) or name == shared]


def narrowed(owner: Owner, operation: str, params: Json) -> Json:
    """So that a rule or an archive hears nothing of a classmate's buckets."""
    if operation not in ("PutRule", "CreateArchive", "UpdateArchive"):
        return params
    if "ScheduleExpression" in params:
        raise KeepLocalError("a schedule would go on running after you have left")
    bus = params.get("EventBusName") or params.get("EventSourceArn") or "default"
    text = params.get("EventPattern") or ("{}" if operation == "CreateArchive" else "")
    try:
        pattern = json.loads(text)
    except (ValueError, TypeError):
        return params  # AWS says what is wrong with it
    if (operation, pattern) == ("PutRule", {}):
        return params  # which AWS refuses
    if owner.named(bus) or owner.prefix in text or not isinstance(pattern, dict):
        return params
    about_buckets = pattern.get("source") == ["aws.s3"] or (operation != "PutRule" and not pattern)
    if "resources" in pattern or not about_buckets:
        raise KeepLocalError("its pattern would match the events of everyone in the account")
    return params | {"EventPattern": json.dumps(pattern | {"resources": _own_buckets(owner)})}


def _widen_again(owner: Owner, response: Json) -> None:
    """Give each pattern back as the learner wrote it."""
    for described in (response, *response.get("Rules", ())):
        if isinstance(described, dict) and owner.prefix in described.get("EventPattern", ""):
            pattern = json.loads(described["EventPattern"])
            if pattern.get("resources") == _own_buckets(owner):
                del pattern["resources"], described["EventPattern"]
                described.update({"EventPattern": json.dumps(pattern)} if pattern else {})


def _own_buckets(owner: Owner) -> list[Any]:
    return [{"prefix": f"arn:aws:s3:::{owner.prefix}"}]
