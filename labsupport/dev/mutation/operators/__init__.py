"""What can be changed in each kind of resource, apart from deleting it. They know no lesson."""

from collections.abc import Callable, Iterable
from typing import Any

from . import access, events, functions, ingestion, messaging
from .change import Change

Operator = Callable[[Any], Iterable[Change[Any]]]


def _nothing(_: object) -> Iterable[Change[Any]]:
    return ()


KINDS: dict[str, tuple[str, Operator]] = {
    "queues": ("queue", messaging.queue),
    "topics": ("topic", messaging.topic),
    "subscriptions": ("subscription", messaging.subscription),
    "alarms": ("alarm", messaging.alarm),
    "functions": ("function", functions.function),
    "mappings": ("mapping", functions.mapping),
    "tables": ("table", functions.table),
    "roles": ("role", access.role),
    "keys": ("key", access.key),
    "bucket_settings": ("bucket", events.bucket),
    "buses": ("bus", _nothing),
    "rules": ("rule", events.rule),
    "archives": ("archive", events.archive),
    "state_machines": ("state machine", _nothing),
    "trails": ("trail", events.trail),
    "apis": ("API", ingestion.rest_api),
    "http_apis": ("API", ingestion.http_api),
    "streams": ("stream", ingestion.stream),
    "delivery_streams": ("Firehose stream", ingestion.delivery_stream),
}
"""By the blueprint's field: what to call one, and its changes."""
