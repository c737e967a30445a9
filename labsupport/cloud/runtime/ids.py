"""Identifiers that look like AWS's and repeat with the seed."""

import random
import uuid


class Ids:
    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed)
        self._next: str | None = None

    def uuid(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def hex(self, digits: int) -> str:
        return f"{self._random.getrandbits(4 * digits):0{digits}x}"

    def for_resource(self) -> str:
        """The id of a new mapping or subscription."""
        chosen, self._next = self._next, None
        return chosen or self.uuid()

    def diverge(self) -> None:
        """A copy may have its original's seed, and must not invent the ids that it is to reuse."""
        self._random = random.Random(f"copy-{self.uuid()}")

    def reuse(self, resource_id: str) -> None:
        """Give the next resource this id, so that a restored copy keeps its ARN."""
        self._next = resource_id
