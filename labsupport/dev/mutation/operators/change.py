"""One change to one resource, and the edits of plain data that the operators share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Any, Generic, TypeVar

R = TypeVar("R", covariant=True)
T = TypeVar("T")


@dataclass(frozen=True)
class Change(Generic[R]):
    what: str
    result: R
    clues: Sequence[str]
    """Words for the setting. A verdict that has one of them names the change."""
    far_fetched: bool = False
    """An extreme value or a wider grant, which nobody would give to a part that was staged."""

    def giving(self, whole: T) -> "Change[T]":
        """The same change, as one to the resource that holds what was changed."""
        return Change(self.what, whole, self.clues, self.far_fetched)


@singledispatch
def changes_to(resource: object) -> Iterable[Change[Any]]:
    """A kind that registers no operator can only be deleted."""
    return ()


def without(settings: Mapping[str, T], *names: str) -> dict[str, T]:
    return {name: value for name, value in settings.items() if name not in names}


def each_left_out(items: Sequence[T]) -> Iterator[tuple[T, list[T]]]:
    for index, item in enumerate(items):
        yield item, [*items[:index], *items[index + 1 :]]


def swapped(items: Sequence[T], old: T, new: T) -> list[T]:
    return [new if item is old else item for item in items]


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
