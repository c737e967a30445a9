"""What goes wrong rarely on AWS, done on request and by the seed."""

import random
from typing import Literal, get_args

Kind = Literal["duplicates", "reordering", "copies", "crashes", "lost_answers"]


class Faults:
    def __init__(self, seed: int) -> None:
        self.chances: dict[str, float] = dict.fromkeys(get_args(Kind), 0.0)
        self._random = random.Random(f"faults-{seed}")

    def set(self, **chances: float | None) -> None:
        given = {kind: chance for kind, chance in chances.items() if chance is not None}
        for kind, chance in given.items():
            if not (isinstance(chance, int | float) and 0 <= chance <= 1):
                raise ValueError(f"{kind} is a chance from 0 to 1, such as 0.2, not {chance!r}.")
        self.chances |= given

    def happens(self, kind: Kind) -> bool:
        chance = self.chances[kind]
        return chance > 0 and self._random.random() < chance

    def coin(self) -> bool:
        return self._random.random() < 0.5

    def duplicate(self) -> bool:
        return self.happens("duplicates")

    def lag(self) -> float:
        """How far a message falls behind its neighbours, from 0 to 1."""
        return self._random.random() if self.happens("reordering") else 0.0
