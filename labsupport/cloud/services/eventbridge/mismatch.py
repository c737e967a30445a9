"""Why a pattern did not match an event, and the likely mistake."""

import json

from ...runtime.service import Json
from ...shared.patterns import Miss, is_number, paths_in, values_at
from ...shared.patterns.conditions import OPERATORS
from .causes import PatternMismatch, Slip, ValueMismatch


def pattern_mismatch(failures: list[Miss], event: Json) -> PatternMismatch:
    return PatternMismatch(tuple(_mismatch(miss, event) for miss in failures))


def _mismatch(miss: Miss, event: Json) -> ValueMismatch:
    facts = (miss.field.path, miss.field.written, miss.found_as_json, miss.apart)
    if miss.apart:
        return ValueMismatch(*facts)
    if not miss.found:
        return ValueMismatch(*facts, *_misplaced(miss.field.path, event))
    return ValueMismatch(*facts, _near_miss(miss))


def _misplaced(path: str, event: Json) -> tuple[Slip | None, str]:
    """With the path that was probably meant."""
    parent, _, last = path.rpartition(".")
    if last in OPERATORS and values_at(event, parent):
        return "operator-as-field", ""
    paths = list(dict.fromkeys(paths_in(event)))
    if any(other.startswith(f"{path}.") for other in paths):
        return "an-object", ""
    alike = [other for other in paths if other.lower() == path.lower()]
    alike += [other for other in paths if other.lower().rpartition(".")[2] == last.lower()]
    return ("other-path", alike[0]) if alike else (None, "")


def _near_miss(miss: Miss) -> Slip | None:
    exact = [c.operand for c in miss.field.conditions if c.operator == "equals"]
    texts = [operand for operand in exact if isinstance(operand, str)]
    numeric = any(c.operator == "numeric" for c in miss.field.conditions)
    for value in miss.found:
        if not isinstance(value, str):
            if json.dumps(value) in texts:
                return "value-quoted"
        elif value.lower() in map(str.lower, texts):
            return "letter-case"
        elif numeric or value in [json.dumps(operand) for operand in exact if is_number(operand)]:
            return "number-as-text"
    return "asterisk" if any("*" in text for text in texts) else None
