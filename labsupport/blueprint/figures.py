"""What a kind of resource gives to a diagram. It is plain data, which `plots` draws."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from .resource import Resource

Setting = Literal["variable", "dimension", "integration"]
"""Where a resource is named without its ARN: by a function, by an alarm, or by an API."""
Named = Mapping[Setting, Sequence[Resource]]
"""The resources that each may mean."""


class Look(NamedTuple):
    colour: Literal["blue", "purple", "orange", "green", "vermilion", "grey"] = "grey"
    corners: Literal["square", "soft", "round"] = "soft"
    filled: bool = False


class Box(NamedTuple):
    arn: str
    name: str
    notes: tuple[str, ...] = ()
    caption: str | None = None
    """Where that is not its kind's."""


class Arrow(NamedTuple):
    """Between two ARNs. An end that has no box is drawn as something that does not exist."""

    source: str
    target: str
    notes: tuple[str, ...] = ()
    on_failure: bool = False
