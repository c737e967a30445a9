"""Keeping a client or a session that was made for a local cloud away from AWS, for good.

The mark is on the object itself, so it holds when botocore is as it was. An open cloud answers
before the mark is reached, so a sealed client works in the next cloud too.
"""

from typing import Any, NoReturn


def seal(client: Any) -> None:
    client._endpoint.make_request = _refuse


def is_sealed(client: Any) -> bool:
    return client._endpoint.make_request is _refuse


def seal_clients_of(session: Any) -> None:
    """`session` is botocore's."""
    session.register("creating-client-class", _add_seal, unique_id=__name__)


def _add_seal(base_classes: list[type], **_: Any) -> None:
    base_classes.insert(0, _Sealed)


class _Sealed:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        seal(self)


def _refuse(*_: Any) -> NoReturn:
    raise RuntimeError(
        "This client belongs to a local cloud that is closed. Use it inside simulate(), "
        "or run the notebook's first cell again."
    )
