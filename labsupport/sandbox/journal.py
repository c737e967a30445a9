"""The traffic that a notebook has sent since staging, so that a local copy can get it too."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from botocore.exceptions import ClientError

from ..cloud import Cloud
from ..cloud.runtime.service import Json
from .kinds import KINDS
from .names import rewritten

_IDS = {field for kind in KINDS for field in kind.traffic_ids}


@dataclass(frozen=True)
class Sending:
    at: datetime
    client: Any
    operation: str
    params: Json
    response: Json


def with_bodies_read(params: Json) -> Json:
    """A file can be sent only once."""
    return {k: v.read() if hasattr(v, "read") else v for k, v in params.items()}


def replay(
    sendings: list[Sending], cloud: Cloud, call: Callable[[Any, str, Json], Json]
) -> dict[str, str]:
    """Each at its own time. Returns the copy's ids, by the account's."""
    ids: dict[str, str] = {}
    for sending in sendings:
        wait_until(cloud, sending.at)
        params = with_ids(sending.params, ids)
        if sending.operation == "ReceiveMessage":
            if not (received := len(sending.response.get("Messages", ()))):
                continue
            params |= {"WaitTimeSeconds": 0, "MaxNumberOfMessages": received}
        with suppress(ClientError):  # what it was sent to may have been deleted since
            ids |= _paired(sending.response, call(sending.client, sending.operation, params))
    return ids


def with_ids(value: Any, ids: dict[str, str]) -> Any:
    return rewritten(value, lambda text: ids.get(text, text))


def wait_until(cloud: Cloud, moment: datetime) -> None:
    while (left := (moment - cloud.now).total_seconds()) > 0:
        cloud.wait(min(left, 365 * 86_400))


def _paired(theirs: Any, ours: Any) -> dict[str, str]:
    if isinstance(theirs, list) and isinstance(ours, list):
        return {k: v for pair in zip(theirs, ours, strict=False) for k, v in _paired(*pair).items()}
    ids: dict[str, str] = {}
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in theirs.keys() & ours.keys():
            ids |= {theirs[key]: ours[key]} if key in _IDS else _paired(theirs[key], ours[key])
    return ids
