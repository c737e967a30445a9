"""Whether a message passes a subscription's filter policy, and if not, why not.

Source: SNS Developer Guide, "Amazon SNS subscription filter policies" and "Key matching".
"""

import json
from functools import lru_cache
from typing import Any, NamedTuple

from ...runtime.service import Json
from ...shared.json_text import json_object, strict_json
from ...shared.message_attributes import Attributes
from ...shared.patterns import Field, Miss, Pattern, misses, values_at
from .causes import FilterMismatch, KeyMismatch, Problem, Slip

_METRIC = "NumberOfNotificationsFilteredOut"
_UNREADABLE = object()


class Rejection(NamedTuple):
    because: FilterMismatch
    metrics: tuple[str, ...]


def rejection(policy: Pattern, scope: str, body: str, attributes: Attributes) -> Rejection | None:
    on_body = scope == "MessageBody"
    document = _body(body) if on_body else _values(attributes)
    failures = misses(policy, document or {})
    if document and not failures:
        return None
    if failures:
        keys = tuple(_mismatch(miss, on_body, body, attributes) for miss in failures)
    else:
        field = policy[0][0]
        lack = _lack(field, on_body, body, attributes)
        keys = (KeyMismatch(field.path, field.written, None, on_body, lack, "nothing-to-filter"),)
    if on_body and document is None:
        metrics: tuple[str, ...] = (f"{_METRIC}-InvalidMessageBody",)
    elif not (on_body or attributes):
        metrics = (f"{_METRIC}-NoMessageAttributes",)
    elif not on_body and any(_is_broken(attributes.get(miss.field.path)) for miss in failures):
        metrics = (f"{_METRIC}-InvalidAttributes",)
    else:
        metrics = (_METRIC, f"{_METRIC}-{scope}")
    return Rejection(FilterMismatch(keys), metrics)


# Every subscription asks about the same message in turn.
_body = lru_cache(maxsize=2)(json_object)


def _values(attributes: Attributes) -> Json:
    values = ((name, _value(attribute)) for name, attribute in attributes.items())
    return {name: value for name, value in values if value is not _UNREADABLE}


def _value(attribute: Json) -> Any:
    data_type = attribute["DataType"]
    if data_type.startswith("Binary"):
        return _UNREADABLE
    if data_type.startswith("Number"):
        return float(attribute["StringValue"])
    if data_type != "String.Array":
        return attribute["StringValue"]
    try:
        items = strict_json(attribute["StringValue"])
    except ValueError:
        return _UNREADABLE
    is_flat = isinstance(items, list) and not any(isinstance(i, list | dict) for i in items)
    return items if is_flat else _UNREADABLE


def _is_broken(attribute: Json | None) -> bool:
    return attribute is not None and "StringValue" in attribute and _value(attribute) is _UNREADABLE


def _mismatch(miss: Miss, on_body: bool, body: str, attributes: Attributes) -> KeyMismatch:
    field, found = miss.field, miss.found_as_json
    path, wanted = field.path, field.written
    if miss.apart:
        return KeyMismatch(path, wanted, found, on_body, "apart")
    if not miss.found:
        is_elsewhere = path in attributes if on_body else values_at(_body(body), path)
        lack = _lack(field, on_body, body, attributes)
        return KeyMismatch(
            path, wanted, None, on_body, lack, "wrong-scope" if is_elsewhere else None
        )
    data_type = ""
    if not on_body:  # as it was sent
        data_type, text = attributes[path]["DataType"], attributes[path]["StringValue"]
        found = found if isinstance(_value(attributes[path]), str) else text
    return KeyMismatch(path, wanted, found, on_body, "differs", _wrong_type(miss), data_type)


def _lack(field: Field, on_body: bool, body: str, attributes: Attributes) -> Problem:
    if on_body:
        if _body(body) is None:
            return "body-not-an-object"
        return "no-value" if _body(body) else "empty-body"
    attribute = attributes.get(field.path)
    if attribute is None:
        return "no-such-attribute" if _values(attributes) else "no-attributes"
    if "StringValue" not in attribute:
        return "binary"
    return "broken-array" if _is_broken(attribute) else "empty-array"


def _wrong_type(miss: Miss) -> Slip | None:
    """Where the same digits would have matched as the other type."""

    def accepted(value: Any) -> bool:
        return any(c.accepts(value) for c in miss.field.conditions if c.operator != "anything-but")

    for value in miss.found:
        if isinstance(value, str) and (number := _as_number(value)) is not None:
            if accepted(number) or any(c.operator == "numeric" for c in miss.field.conditions):
                return "number-as-text"
        elif isinstance(value, int | float) and accepted(json.dumps(value).removesuffix(".0")):
            return "number-quoted"
    return None


def _as_number(text: str) -> float | None:
    try:
        return float(text) if text[-1:].isdigit() else None
    except ValueError:
        return None
