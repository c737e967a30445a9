"""Holding a pattern against a document, and saying what did not match."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...runtime.cause import Cause
from .parsing import Field, Pattern

_SHOWN_LENGTH = 80

Place = tuple[tuple[int, int], ...]
"""The arrays around a value, by identity, each with the index of the element that holds it."""


class Miss(NamedTuple):
    field: Field
    found: list[Any]
    apart: bool = False
    """It matches, but not in the same element of an array as the fields before it."""

    @property
    def found_as_json(self) -> str | None:
        if not self.found:
            return None
        return json.dumps(self.found if self.found[1:] else self.found[0], ensure_ascii=False)


class FieldMismatch(Cause):
    """A miss, as the trace keeps it. Each service words it in its own terms."""

    path: str
    wanted: str
    """The field's conditions, as JSON."""
    found: str | None
    """As JSON."""

    @staticmethod
    def shortened(text: str) -> str:
        return text if len(text) <= _SHOWN_LENGTH else text[: _SHOWN_LENGTH - 1] + "…"


def misses(pattern: Pattern, document: Any) -> list[Miss]:
    """The first failure in each alternative. An empty list means that the document matches."""
    found = []
    for fields in pattern:
        miss = _first_miss(fields, document)
        if miss is None:
            return []
        found.append(miss)
    return found


def values_at(document: Any, path: str) -> list[Any]:
    return [value for value, _ in _leaves(document, path, ())]


def _first_miss(fields: tuple[Field, ...], document: Any) -> Miss | None:
    in_arrays: list[set[Place]] = []
    for field in fields:
        leaves = list(_leaves(document, field.path, ()))
        if not leaves and any(condition.wants_absence for condition in field.conditions):
            continue
        places = {
            place
            for value, place in leaves
            if any(condition.accepts(value) for condition in field.conditions)
        }
        if () in places:
            continue
        in_arrays.append(places)
        if not (places and _agree(in_arrays, {})):
            return Miss(field, [value for value, _ in leaves], apart=bool(places))
    return None


def _agree(candidates: list[set[Place]], chosen: dict[int, int]) -> bool:
    """Whether one place can be taken from each set without using two elements of one array."""
    return not candidates or any(
        all(chosen.get(array, index) == index for array, index in place)
        and _agree(candidates[1:], chosen | dict(place))
        for place in candidates[0]
    )


def _leaves(node: Any, path: str | None, place: Place) -> Iterator[tuple[Any, Place]]:
    """`path` is what is left to follow. Arrays are looked through, and objects are no leaves."""
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from _leaves(item, path, place if path is None else (*place, (id(node), index)))
    elif not isinstance(node, dict):
        if path is None:
            yield node, place
    elif path is not None:
        if path in node:
            yield from _leaves(node[path], None, place)
        dot = path.find(".")
        while dot >= 0:
            if path[:dot] in node:
                yield from _leaves(node[path[:dot]], path[dot + 1 :], place)
            dot = path.find(".", dot + 1)
