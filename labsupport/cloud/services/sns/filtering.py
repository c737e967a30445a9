"""Whether a message passes a subscription's filter policy, and if not, why not.

Source: SNS Developer Guide, "Amazon SNS subscription filter policies" and "Key matching".
"""

import json
from functools import lru_cache
from typing import Any, NamedTuple

from ...runtime.service import Json
from ...shared.json_text import strict_json
from ...shared.message_attributes import Attributes
from ...shared.patterns import Field, Miss, Pattern, misses, values_at

_METRIC = "NumberOfNotificationsFilteredOut"
_SHOWN_LENGTH = 80
_UNREADABLE = object()


class Rejection(NamedTuple):
    reason: str
    metrics: tuple[str, ...]


def rejection(policy: Pattern, scope: str, body: str, attributes: Attributes) -> Rejection | None:
    on_body = scope == "MessageBody"
    document = _body(body) if on_body else _values(attributes)
    failures = misses(policy, document or {})
    if document and not failures:
        return None
    if failures:
        clauses = dict.fromkeys(_clause(miss, on_body, body, attributes) for miss in failures)
        reason = "; or it ".join(clauses)
    else:
        field = policy[0][0]
        lack = _lack(field, on_body, body, attributes)
        reason = f'{_wish(field, on_body)}, but {lack}, and then even "exists": false fails'
    if on_body and document is None:
        metrics: tuple[str, ...] = (f"{_METRIC}-InvalidMessageBody",)
    elif not (on_body or attributes):
        metrics = (f"{_METRIC}-NoMessageAttributes",)
    elif not on_body and any(_is_broken(attributes.get(miss.field.path)) for miss in failures):
        metrics = (f"{_METRIC}-InvalidAttributes",)
    else:
        metrics = (_METRIC, f"{_METRIC}-{scope}")
    return Rejection(f"the filter policy {reason}", metrics)


@lru_cache(maxsize=2)  # every subscription asks about the same message in turn
def _body(text: str) -> Json | None:
    try:
        document = strict_json(text)
    except ValueError:
        return None
    return document if isinstance(document, dict) else None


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


def _wish(field: Field, on_body: bool) -> str:
    subject = f"{field.path} in the body" if on_body else f"the attribute {field.path}"
    return f"wants {subject} to match {_shortened(field.written)}"


def _clause(miss: Miss, on_body: bool, body: str, attributes: Attributes) -> str:
    field, wish = miss.field, _wish(miss.field, on_body)
    if miss.apart:
        return f"{wish}, but no one element of the array matches this and the policy's other keys"
    if not miss.found:
        lack = _lack(field, on_body, body, attributes)
        return f"{wish}, but {lack}{_elsewhere(field, on_body, body, attributes)}"
    if on_body:
        had = json.dumps(miss.found if miss.found[1:] else miss.found[0], ensure_ascii=False)
    else:
        data_type, text = (attributes[field.path][key] for key in ("DataType", "StringValue"))
        is_text = isinstance(_value(attributes[field.path]), str)
        had = f"the {data_type} {json.dumps(text, ensure_ascii=False) if is_text else text}"
    return f"{wish}, but it is {_shortened(had)}{_wrong_type(miss, on_body)}"


def _lack(field: Field, on_body: bool, body: str, attributes: Attributes) -> str:
    if on_body:
        if _body(body) is None:
            return "the body is not a JSON object"
        return "the body has no value there" if _body(body) else "the body is an empty object"
    attribute = attributes.get(field.path)
    if attribute is None:
        return f"the message has no {'such attribute' if _values(attributes) else 'attributes'}"
    if "StringValue" not in attribute:
        return "it is Binary, which filters ignore"
    return (
        "its String.Array value is no flat JSON array" if _is_broken(attribute) else "it is empty"
    )


def _elsewhere(field: Field, on_body: bool, body: str, attributes: Attributes) -> str:
    if on_body and field.path in attributes:
        return f" ({field.path} is an attribute, but FilterPolicyScope is MessageBody)"
    if not on_body and values_at(_body(body), field.path):
        return f" ({field.path} is in the body, but FilterPolicyScope is MessageAttributes)"
    return ""


def _wrong_type(miss: Miss, on_body: bool) -> str:
    """Says so where the same digits would have matched as the other type."""

    def accepted(value: Any) -> bool:
        return any(c.accepts(value) for c in miss.field.conditions if c.operator != "anything-but")

    for value in miss.found:
        if isinstance(value, str) and (number := _as_number(value)) is not None:
            if accepted(number) or any(c.operator == "numeric" for c in miss.field.conditions):
                sent_as = "in quotes" if on_body else "as a String attribute, not a Number"
                return f" (the number was sent {sent_as}, and text never matches a number)"
        elif isinstance(value, int | float) and accepted(json.dumps(value).removesuffix(".0")):
            return " (the policy has it in quotes, and text matches only text)"
    return ""


def _as_number(text: str) -> float | None:
    try:
        return float(text) if text[-1:].isdigit() else None
    except ValueError:
        return None


def _shortened(text: str) -> str:
    return text if len(text) <= _SHOWN_LENGTH else text[: _SHOWN_LENGTH - 1] + "…"
