"""A queue's attributes: their ranges, defaults and meanings.

Source: CreateQueue and SetQueueAttributes.
"""

import json
from typing import NamedTuple

from ...iam import policies
from ...iam.encryption import REUSE_SECONDS
from ...runtime.errors import AwsError, NotModelledError
from .errors import invalid_value, refusal

MAX_MESSAGE_BYTES = 1_048_576
MAX_VISIBILITY_SECONDS = 43_200
MAX_DELAY_SECONDS = 900
MAX_WAIT_SECONDS = 20
MAX_RECEIVE_COUNT = 1_000
MAX_ALLOWED_SOURCES = 10

_RANGES = {
    "VisibilityTimeout": (0, MAX_VISIBILITY_SECONDS),
    "MaximumMessageSize": (1_024, MAX_MESSAGE_BYTES),
    "MessageRetentionPeriod": (60, 1_209_600),
    "DelaySeconds": (0, MAX_DELAY_SECONDS),
    "ReceiveMessageWaitTimeSeconds": (0, MAX_WAIT_SECONDS),
    "KmsDataKeyReusePeriodSeconds": (60, 86_400),
}
_CHOICES = {
    "FifoQueue": ("true", "false"),
    "ContentBasedDeduplication": ("true", "false"),
    "SqsManagedSseEnabled": ("true", "false"),
    "DeduplicationScope": ("queue", "messageGroup"),
    "FifoThroughputLimit": ("perQueue", "perMessageGroupId"),
}
_DEFAULTS = {
    "VisibilityTimeout": "30",
    "MaximumMessageSize": str(MAX_MESSAGE_BYTES),
    "MessageRetentionPeriod": "345600",
    "DelaySeconds": "0",
    "ReceiveMessageWaitTimeSeconds": "0",
    "SqsManagedSseEnabled": "true",
}
_FIFO_DEFAULTS = {
    "FifoQueue": "true",
    "DeduplicationScope": "queue",
    "FifoThroughputLimit": "perQueue",
    "ContentBasedDeduplication": "false",
}
_DOCUMENTS = ("Policy", "RedrivePolicy", "RedriveAllowPolicy")
NAMES = {*_RANGES, *_CHOICES, *_DOCUMENTS, "KmsMasterKeyId"}


class RedrivePolicy(NamedTuple):
    target: str
    max_receive_count: int


class Settings:
    def __init__(self, attributes: dict[str, str]) -> None:
        self.attributes = attributes
        self.fifo = "FifoQueue" in attributes
        self.visibility = int(attributes["VisibilityTimeout"])
        self.retention = int(attributes["MessageRetentionPeriod"])
        self.delay = int(attributes["DelaySeconds"])
        self.wait = int(attributes["ReceiveMessageWaitTimeSeconds"])
        self.max_bytes = int(attributes["MaximumMessageSize"])
        self.content_based = attributes.get("ContentBasedDeduplication") == "true"
        self.deduplicates_by_group = attributes.get("DeduplicationScope") == "messageGroup"
        self.high_throughput = attributes.get("FifoThroughputLimit") == "perMessageGroupId"
        self.policy = attributes.get("Policy")
        self.key = attributes.get("KmsMasterKeyId")
        self.key_reuse = int(attributes.get("KmsDataKeyReusePeriodSeconds", REUSE_SECONDS))
        redrive = json.loads(attributes.get("RedrivePolicy", "null"))
        self.redrive = RedrivePolicy(*redrive.values()) if redrive else None

    @classmethod
    def default(cls, fifo: bool) -> "Settings":
        return cls(_DEFAULTS | (_FIFO_DEFAULTS if fifo else {}))

    def updated(self, changes: dict[str, str]) -> "Settings":
        checked = {name: self._checked(name, value) for name, value in changes.items()}
        merged = self.attributes | checked | self._encryption_after(checked)
        settings = Settings({name: value for name, value in merged.items() if value})
        if settings.high_throughput and not settings.deduplicates_by_group:
            raise _bad_value(
                "FifoThroughputLimit",
                " Reason: perMessageGroupId needs the DeduplicationScope messageGroup.",
            )
        return settings

    def accepts_dead_letters_from(self, source_arn: str) -> bool:
        allow = json.loads(self.attributes.get("RedriveAllowPolicy", "{}"))
        permission = allow.get("redrivePermission", "allowAll")
        return permission == "allowAll" or source_arn in allow.get("sourceQueueArns", [])

    def _encryption_after(self, changes: dict[str, str]) -> dict[str, str]:
        """Turning one kind of encryption on turns the other off."""
        by_sqs = changes.get("SqsManagedSseEnabled") == "true"
        if by_sqs and changes.get("KmsMasterKeyId"):
            raise refusal(
                "InvalidAttributeName",
                "You can use one type of server-side encryption (SSE) at one time. "
                "You can either enable KMS SSE or SQS SSE.",
            )
        if by_sqs or not changes.get("KmsMasterKeyId", self.key):
            return {"KmsMasterKeyId": "", "KmsDataKeyReusePeriodSeconds": ""}
        reuse = changes.get("KmsDataKeyReusePeriodSeconds", str(self.key_reuse))
        return {"SqsManagedSseEnabled": "false", "KmsDataKeyReusePeriodSeconds": reuse}

    def _checked(self, name: str, value: str) -> str:
        if name == "KmsMasterKeyId":  # SQS looks for the key only when it needs it
            return value
        if name in ("DeduplicationScope", "FifoThroughputLimit") and not self.fifo:
            raise refusal(
                "InvalidAttributeName",
                f"You can specify the {name} only when FifoQueue is set to true.",
            )
        if name not in NAMES or (name in _FIFO_DEFAULTS and not self.fifo):
            raise unknown_attribute(name)
        if name in _RANGES:
            least, most = _RANGES[name]
            if not (value.isdecimal() and least <= int(value) <= most):
                raise _bad_value(name)
            return str(int(value))
        if name in _CHOICES:
            value = value.lower() if value.lower() in ("true", "false") else value
            if value not in _CHOICES[name]:
                raise _bad_value(name)
            if name == "FifoQueue" and value == "false":
                raise _bad_value(name, " Reason: Modifying queue type is not supported.")
            return value
        return _checked_document(name, value) if value else ""


def unknown_attribute(name: str) -> AwsError:
    return refusal("InvalidAttributeName", f"Unknown Attribute {name}.")


def _bad_value(name: str, reason: str = "") -> AwsError:
    return refusal("InvalidAttributeValue", f"Invalid value for the parameter {name}.{reason}")


def _checked_document(name: str, text: str) -> str:
    if name == "Policy":
        if not policies.is_policy(text):
            raise _bad_value(name)
        policies.refuse_unmodelled_conditions(text)
        return text
    try:
        document = json.loads(text)
    except ValueError:
        document = None
    if not isinstance(document, dict):
        raise invalid_value(name, text, "Redrive policy is not a valid JSON map.")
    if name == "RedrivePolicy":
        document = _checked_redrive_policy(document, text)
    elif document.get("redrivePermission") not in ("allowAll", "denyAll", "byQueue"):
        raise invalid_value(name, text, "Invalid value for redrivePermission.")
    elif ("sourceQueueArns" in document) != (document["redrivePermission"] == "byQueue"):
        raise invalid_value(name, text, "sourceQueueArns goes with redrivePermission byQueue.")
    elif len(document.get("sourceQueueArns") or ()) > MAX_ALLOWED_SOURCES:
        raise invalid_value(name, text, f"At most {MAX_ALLOWED_SOURCES} sourceQueueArns.")
    return json.dumps(document, separators=(",", ":"))


def _checked_redrive_policy(policy: dict[str, object], text: str) -> dict[str, object]:
    def refuse(reason: str) -> AwsError:
        return invalid_value("RedrivePolicy", text, reason)

    if not isinstance(policy.get("deadLetterTargetArn"), str):
        raise refuse("Redrive policy does not contain mandatory attribute: deadLetterTargetArn.")
    if policy.keys() - {"deadLetterTargetArn", "maxReceiveCount"}:
        raise refuse(
            "Only following attributes are supported: [deadLetterTargetArn, maxReceiveCount]."
        )
    if "maxReceiveCount" not in policy:
        # CreateQueue documents a default of 10, yet AWS is widely reported to refuse this.
        raise NotModelledError("a RedrivePolicy that leaves out maxReceiveCount")
    count = str(policy["maxReceiveCount"])
    if not (count.isdecimal() and 1 <= int(count) <= MAX_RECEIVE_COUNT):
        raise refuse(
            f"Invalid value for maxReceiveCount: {count}, valid values are from 1 to "
            f"{MAX_RECEIVE_COUNT} both inclusive."
        )
    return {"deadLetterTargetArn": policy["deadLetterTargetArn"], "maxReceiveCount": int(count)}
