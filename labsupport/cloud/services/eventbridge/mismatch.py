"""Why a pattern did not match an event, in words."""

import json
from collections.abc import Iterator
from typing import Any

from ...runtime.service import Json
from ...shared.patterns import Miss, is_number, values_at
from ...shared.patterns.conditions import OPERATORS

_SHOWN_LENGTH = 80


def explanation(failures: list[Miss], event: Json) -> str:
    clauses = dict.fromkeys(_clause(miss, event) for miss in failures)
    return f"its pattern {'; or it '.join(clauses)}"


def _clause(miss: Miss, event: Json) -> str:
    wish = f"wants {miss.field.path} to match {_shortened(miss.field.written)}"
    if miss.apart:
        return f"{wish}, but no one element of the array matches this and the other fields"
    if not miss.found:
        return f"{wish}, but the event has no value there{_misplaced(miss.field.path, event)}"
    had = json.dumps(miss.found if miss.found[1:] else miss.found[0], ensure_ascii=False)
    return f"{wish}, but it is {_shortened(had)}{_near_miss(miss)}"


def _misplaced(path: str, event: Json) -> str:
    parent, _, last = path.rpartition(".")
    if last in OPERATORS and values_at(event, parent):
        proper = f'[{{"{last}": …}}]'
        return f" ({last} is read as a field's name; an operator goes inside the list: {proper})"
    paths = list(dict.fromkeys(_paths(event, "")))
    if any(other.startswith(f"{path}.") for other in paths):
        return " (that is an object, and a pattern can test only the values inside it)"
    alike = [other for other in paths if other.lower() == path.lower()]
    alike += [other for other in paths if other.lower().rpartition(".")[2] == last.lower()]
    return f" (it does have {alike[0]})" if alike else ""


def _paths(node: Any, path: str) -> Iterator[str]:
    if isinstance(node, dict):
        for key, inner in node.items():
            yield from _paths(inner, f"{path}.{key}" if path else key)
    elif isinstance(node, list):
        for item in node:
            yield from _paths(item, path)
    else:
        yield path


def _near_miss(miss: Miss) -> str:
    exact = [c.operand for c in miss.field.conditions if c.operator == "equals"]
    texts = [operand for operand in exact if isinstance(operand, str)]
    numeric = any(c.operator == "numeric" for c in miss.field.conditions)
    for value in miss.found:
        if not isinstance(value, str):
            if json.dumps(value) in texts:
                return " (the pattern has it in quotes, and text matches only text)"
        elif value.lower() in map(str.lower, texts):
            return " (capitals count)"
        elif numeric or value in [json.dumps(operand) for operand in exact if is_number(operand)]:
            return " (that is text, and text never matches a number)"
    if any("*" in text for text in texts):
        return ' (an asterisk is only a wildcard in {"wildcard": …})'
    return ""


def _shortened(text: str) -> str:
    return text if len(text) <= _SHOWN_LENGTH else text[: _SHOWN_LENGTH - 1] + "…"
