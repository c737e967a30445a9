"""Creating, configuring and listing queues."""

import json
import re
from typing import TYPE_CHECKING

from ...iam import policies
from ...runtime.arns import Arn, parse
from ...runtime.clock import to_millis
from ...runtime.paging import page
from ...runtime.service import Api, Call, Json, operation
from .causes import Purged, QueueDeleted
from .errors import invalid, invalid_value, refusal
from .queue import Queue
from .settings import NAMES, Settings, unknown_attribute

if TYPE_CHECKING:
    from .service import Cloud

COOLING_SECONDS = 60  # after DeleteQueue, and between two calls of PurgeQueue
MAX_LISTED = 1_000
MAX_ACTIONS = 7
_PAGING = ("NextToken", "MaxResults", "NextToken")


class QueueApi(Api):
    cloud: "Cloud"

    def __init__(self, cloud: "Cloud") -> None:
        super().__init__(cloud)
        self._deleted_at: dict[str, float] = {}

    @operation()
    def create_queue(
        self, call: Call, queue_name: str, attributes: Json | None = None, tags: Json | None = None
    ) -> Json:
        arn, attributes = call.arn(queue_name), attributes or {}
        self.cloud.access.require(call.caller, "sqs:CreateQueue", arn)
        fifo = attributes.get("FifoQueue", "").lower() == "true"
        _check_name(queue_name, fifo)
        settings = Settings.default(fifo).updated(attributes)
        if existing := self.cloud.sqs.queues.get(arn):
            _check_same_attributes(existing.settings, settings, attributes)
            return {"QueueUrl": existing.url}
        if self._is_recent(self._deleted_at.get(arn)):
            raise refusal(
                "QueueDeletedRecently",
                "You must wait 60 seconds after deleting a queue before you can create another "
                "with the same name.",
            )
        self._check_dead_letter_queue(arn, settings)
        queue = self.cloud.sqs.queues[arn] = Queue(self.cloud, arn, settings)
        queue.tags.update(tags or {})
        self.cloud.note_change()
        return {"QueueUrl": queue.url}

    @operation()
    def delete_queue(self, call: Call, queue_url: str) -> Json:
        queue = self.cloud.sqs.at_url(call, queue_url)
        queue.discard_all(QueueDeleted(queue.arn))
        del self.cloud.sqs.queues[queue.arn]
        self._deleted_at[queue.arn] = self.cloud.clock.now
        return {}

    @operation()
    def purge_queue(self, call: Call, queue_url: str) -> Json:
        queue = self.cloud.sqs.at_url(call, queue_url)
        if self._is_recent(queue.purged_at):
            raise refusal(
                "PurgeQueueInProgress",
                f"Only one PurgeQueue operation on {queue.name} is allowed every 60 seconds.",
                403,
            )
        queue.purged_at = self.cloud.clock.now
        queue.discard_all(Purged(queue.arn))
        return {}

    @operation()
    def get_queue_url(
        self, call: Call, queue_name: str, queue_owner_aws_account_id: str | None = None
    ) -> Json:
        arn = Arn("sqs", call.region, queue_owner_aws_account_id or call.caller.account, queue_name)
        return {"QueueUrl": self.cloud.sqs.at_arn(call.caller, "GetQueueUrl", str(arn)).url}

    @operation(*_PAGING)
    def list_queues(self, call: Call, queue_name_prefix: str = "") -> Json:
        self.cloud.access.require(call.caller, "sqs:ListQueues", call.arn("*"))
        prefix = call.arn(queue_name_prefix)
        urls = sorted(q.url for arn, q in self.cloud.sqs.queues.items() if arn.startswith(prefix))
        return _page("QueueUrls", urls, call)

    @operation(*_PAGING)
    def list_dead_letter_source_queues(self, call: Call, queue_url: str) -> Json:
        sources = self.cloud.sqs.sources_of(self.cloud.sqs.at_url(call, queue_url))
        return {"queueUrls": []} | _page("queueUrls", [queue.url for queue in sources], call)

    @operation()
    def get_queue_attributes(
        self, call: Call, queue_url: str, attribute_names: list[str] | None = None
    ) -> Json:
        queue = self.cloud.sqs.at_url(call, queue_url)
        values = {
            "QueueArn": queue.arn,
            "ApproximateNumberOfMessages": str(queue.counts["visible"]),
            "ApproximateNumberOfMessagesNotVisible": str(queue.counts["in flight"]),
            "ApproximateNumberOfMessagesDelayed": str(queue.counts["delayed"]),
            "CreatedTimestamp": str(to_millis(queue.created_at) // 1000),
            "LastModifiedTimestamp": str(to_millis(queue.modified_at) // 1000),
        } | queue.settings.attributes
        names = attribute_names or []
        for name in names:
            if name not in (*values, *NAMES, "All"):
                raise unknown_attribute(name)
        chosen = {name: value for name, value in values.items() if name in names or "All" in names}
        return {"Attributes": chosen} if chosen else {}

    @operation()
    def set_queue_attributes(self, call: Call, queue_url: str, attributes: Json) -> Json:
        queue = self.cloud.sqs.at_url(call, queue_url)
        settings = queue.settings.updated(attributes)
        if "RedrivePolicy" in attributes:
            self._check_dead_letter_queue(queue.arn, settings)
        queue.configure(settings)
        return {}

    @operation()
    def add_permission(
        self, call: Call, queue_url: str, label: str, aws_account_ids: list[str], actions: list[str]
    ) -> Json:
        queue = self.cloud.sqs.at_url(call, queue_url)
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,80}", label):
            reason = "Must be 1 to 80 alphanumeric characters, hyphens or underscores."
            raise invalid_value("Label", label, reason)
        if len(actions) > MAX_ACTIONS:
            message = f"{len(actions)} Actions were found, maximum allowed is {MAX_ACTIONS}."
            raise refusal("OverLimit", message, 403)
        if any(statement.get("Sid") == label for statement in _statements(queue)):
            raise invalid_value("Label", label, "Already exists.")
        added = policies.grant(label, aws_account_ids, [f"SQS:{a}" for a in actions], queue.arn)
        _rewrite_policy(queue, [*_statements(queue), added])
        return {}

    @operation()
    def remove_permission(self, call: Call, queue_url: str, label: str) -> Json:
        queue = self.cloud.sqs.at_url(call, queue_url)
        kept = [statement for statement in _statements(queue) if statement.get("Sid") != label]
        if len(kept) == len(_statements(queue)):
            raise invalid_value("Label", label, "can't find label.")
        _rewrite_policy(queue, kept)
        return {}

    @operation()
    def tag_queue(self, call: Call, queue_url: str, tags: Json) -> Json:
        self.cloud.sqs.at_url(call, queue_url).tags.update(tags)
        return {}

    @operation()
    def untag_queue(self, call: Call, queue_url: str, tag_keys: list[str]) -> Json:
        queue = self.cloud.sqs.at_url(call, queue_url)
        queue.tags = {key: value for key, value in queue.tags.items() if key not in tag_keys}
        return {}

    @operation()
    def list_queue_tags(self, call: Call, queue_url: str) -> Json:
        tags = self.cloud.sqs.at_url(call, queue_url).tags
        return {"Tags": dict(tags)} if tags else {}

    def _is_recent(self, moment: float | None) -> bool:
        return moment is not None and not self.cloud.clock.has_reached(moment + COOLING_SECONDS)

    def _check_dead_letter_queue(self, arn: str, settings: Settings) -> None:
        if settings.redrive is None or not self.cloud.validating:
            return
        source, named = parse(arn), parse(settings.redrive.target)
        target = self.cloud.sqs.queues.get(settings.redrive.target)
        if named.service != "sqs":
            reason = "Invalid value for deadLetterTargetArn."
        elif named.account != source.account:
            reason = "Dead-letter target owner should be same as the source."
        elif named.region != source.region:
            reason = "Dead-letter target must be in same region as the source."
        elif target is None:
            reason = "Dead letter target does not exist."
        elif target.settings.fifo != settings.fifo:
            reason = "Dead-letter queue must be same type of queue as the source."
        elif not target.settings.accepts_dead_letters_from(arn):
            reason = f"Queue {arn} does not have permission to use the dead-letter queue."
        else:
            return
        raise invalid_value("RedrivePolicy", settings.attributes["RedrivePolicy"], reason)


def _page(key: str, urls: list[str], call: Call) -> Json:
    """Without MaxResults there is no token, so the rest is out of reach."""
    if not 1 <= (most := call.params.get("MaxResults", 1)) <= MAX_LISTED:
        raise invalid_value("MaxResults", most, "MaxResults must be an integer between 1 and 1000.")
    listed = page(key, urls, call, _PAGING)
    if "MaxResults" not in call.params:
        listed.pop("NextToken", None)
    return listed if listed[key] else {}


def _statements(queue: Queue) -> tuple[Json, ...]:
    return policies.statements_of(queue.settings.policy) if queue.settings.policy else ()


def _rewrite_policy(queue: Queue, statements: list[Json]) -> None:
    fresh = {"Version": "2008-10-17", "Id": f"{queue.arn}/SQSDefaultPolicy"}
    document = json.loads(queue.settings.policy) if queue.settings.policy else fresh
    text = json.dumps(document | {"Statement": statements}) if statements else ""
    queue.configure(queue.settings.updated({"Policy": text}))


def _check_name(name: str, fifo: bool) -> None:
    if len(name) <= 80 and re.fullmatch(r"[A-Za-z0-9_-]+" + (r"\.fifo" if fifo else ""), name):
        return
    if fifo:
        raise invalid(
            "The name of a FIFO queue can only include alphanumeric characters, hyphens, or "
            "underscores, must end with .fifo suffix and be 1 to 80 in length."
        )
    raise invalid(
        "Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length"
    )


def _check_same_attributes(existing: Settings, asked: Settings, given: Json) -> None:
    for name in given:
        if existing.attributes.get(name) != asked.attributes.get(name):
            raise refusal(
                "QueueNameExists",
                "A queue already exists with the same name and a different value for "
                f"attribute {name}",
            )
