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


def paths_in(node: Any, path: str = "") -> Iterator[str]:
    """The path of each value."""
    if isinstance(node, dict):
        for key, inner in node.items():
            yield from paths_in(inner, f"{path}.{key}" if path else key)
    elif isinstance(node, list):
        for item in node:
            yield from paths_in(item, path)
    else:
        yield path


class _Placed(NamedTuple):
    """A field that matches or not according to which elements of arrays are chosen."""

    field: Field
    leaves: list[tuple[Any, Place]]
    places: set[Place]
    """Of the leaves that it accepts."""

    def miss(self) -> Miss:
        return Miss(self.field, [value for value, _ in self.leaves], apart=bool(self.places))


def _first_miss(fields: tuple[Field, ...], document: Any) -> Miss | None:
    in_arrays: list[_Placed] = []
    for field in fields:
        leaves = list(_leaves(document, field.path, ()))
        if not leaves and field.may_be_absent:
            continue
        places = {
            place
            for value, place in leaves
            if any(condition.accepts(value) for condition in field.conditions)
        }
        if () in places:
            continue
        placed = _Placed(field, leaves, places)
        if not (places or (field.may_be_absent and all(place for _, place in leaves))):
            return placed.miss()
        in_arrays.append(placed)
    if not in_arrays or _agree(in_arrays):
        return None
    first = next(end for end in range(len(in_arrays)) if not _agree(in_arrays[: end + 1]))
    return in_arrays[first].miss()


def _agree(fields: list[_Placed]) -> bool:
    """Whether each can be satisfied without using two elements of one array.

    As in aws/event-ruler, they are taken in the order of their paths, and one is absent if it is
    not in the elements that those before it chose.
    """
    ordered = sorted(fields, key=lambda placed: placed.field.path)

    def go_on(index: int, chosen: dict[int, int]) -> bool:
        def fits(place: Place) -> bool:
            return all(chosen.get(array, element) == element for array, element in place)

        if index == len(ordered):
            return True
        field, leaves, places = ordered[index]
        if field.may_be_absent and not any(fits(place) for _, place in leaves):
            return go_on(index + 1, chosen)
        return any(fits(place) and go_on(index + 1, chosen | dict(place)) for place in places)

    return go_on(0, {})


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
