"""API Gateway's short ids, which repeat with the seed."""

import random
import string

API_ID_LENGTH = 10


class ShortIds:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(f"apigateway-{seed}")
        self._taken: set[str] = set()
        self._next: list[str] = []

    def new(self, length: int = 6) -> str:
        chosen = self._next.pop(0) if self._next else self._invent(length)
        self._taken.add(chosen)
        return chosen

    def reuse(self, *ids: str) -> None:
        """Hand out these next, so that a restored copy keeps its URL."""
        self._next = list(ids)

    def reserve(self, *ids: str) -> None:
        """Never invent these: a restored copy is about to need them."""
        self._taken.update(ids)

    def _invent(self, length: int) -> str:
        while True:
            chosen = "".join(self._random.choices(string.ascii_lowercase + string.digits, k=length))
            if chosen not in self._taken:
                return chosen
