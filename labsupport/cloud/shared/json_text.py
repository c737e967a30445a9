"""JSON as AWS's services read and write it."""

import json
from collections.abc import Callable
from typing import Any


def strict_json(text: str, objects: Callable[[list[tuple[str, Any]]], Any] | None = None) -> Any:
    """`objects` makes each object from its pairs."""

    def refuse(constant: str) -> None:
        raise ValueError(f"Non-standard token '{constant}'")

    try:
        return json.loads(text, parse_constant=refuse, object_pairs_hook=objects)
    except RecursionError:
        raise ValueError("It is nested too deeply") from None


def parsed_or_text(text: str) -> Any:
    """An object or an array is parsed. Anything else is left as it is."""
    try:
        value = strict_json(text)
    except ValueError:
        return text
    return value if isinstance(value, dict | list) else text


def json_object(text: str) -> dict[str, Any] | None:
    """None for any other value, and for what is not JSON."""
    value = parsed_or_text(text)
    return value if isinstance(value, dict) else None


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
