"""From a scenario seed to three sittings that share no question."""

import hashlib
from collections.abc import Sequence
from functools import cache

from .bank import TOPICS
from .item import Domain, Item

SITTINGS = 3
PER_LAB = 2
GUESSING_SHARE = 0.35
_MOST_DEALS = 1_000


@cache
def sittings(seed: int) -> tuple[tuple[Item, ...], ...]:
    """A notebook's answers go by number, so a change here or to the ids changes their meaning."""
    for attempt in range(_MOST_DEALS):
        deal = _deal(f"{seed}/{attempt}")
        if all(map(_is_fair, deal)):
            return deal
    raise ValueError("The bank gives no fair sittings. Vary its keys' letters and lengths.")


def _deal(salt: str) -> tuple[tuple[Item, ...], ...]:
    piles = [_shuffled(topic.items, f"{salt}/deal") for topic in TOPICS]
    hands = (
        [item for pile in piles for item in pile[n * PER_LAB : (n + 1) * PER_LAB]]
        for n in range(SITTINGS)
    )
    return tuple(tuple(_shuffled(hand, f"{salt}/order")) for hand in hands)


def _shuffled(items: Sequence[Item], salt: str) -> list[Item]:
    """By a hash, since `random` does not promise one order on every version of Python."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{salt}/{item.id}".encode()).digest())


def _is_fair(sitting: Sequence[Item]) -> bool:
    """It has every domain and every kind of question, and no habit of guessing pays."""
    scores = [sum(letter in item.key for item in sitting) for letter in "abcde"]
    scores += [sum(item.key == _by_length(item, sign) for item in sitting) for sign in (1, -1)]
    return (
        {item.domain for item in sitting} == set(Domain)
        and len({item.kind for item in sitting}) == 3
        and max(scores) < GUESSING_SHARE * len(sitting)
    )


def _by_length(item: Item, sign: int) -> str:
    ranked = sorted(item.claims, key=lambda letter: sign * len(item.claims[letter].text))
    return "".join(sorted(ranked[: len(item.key)]))
