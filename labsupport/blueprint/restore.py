"""Building a blueprint in a fresh local cloud, with its ARNs and its mistakes intact."""

from ..cloud import Cloud
from .kinds import KINDS
from .model import Blueprint


def restore(blueprint: Blueprint, cloud: Cloud) -> None:
    cloud.ids.diverge()
    with cloud.restoring():
        for kind in KINDS.values():
            kind.restore(blueprint, cloud)
