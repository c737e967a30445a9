"""Between a test's plain names, and those that it must use in a real account."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from botocore.exceptions import ClientError
from botocore.response import StreamingBody

from ...cloud.runtime.arns import DEFAULT_ACCOUNT, DEFAULT_REGION
from ...cloud.runtime.service import Json
from ...sandbox.kinds import KINDS
from ...sandbox.names import CLASS_TAG, OWNER_TAG, plain

_NAMINGS = [kind.naming for kind in KINDS if kind.naming]
_PARAMETERS = "|".join(name for naming in _NAMINGS for name in naming.parameters)
# A metric's namespace and an event's source are no resources, but get the prefix too, so that an
# alarm or a rule hears this test alone.
_NAMES = re.compile(rf"({_PARAMETERS})(s|Prefix)?|NamePrefix|Namespace|Source")
_BEFORE_A_SOURCE = r'"source": \["(?!aws\.)'
_NAMED_PLAINLY = re.compile("|".join(n.called_name_in for n in _NAMINGS if n.called_name_in))
_DIMENSIONS = {naming.dimension for naming in _NAMINGS}
_OPAQUE = re.compile(r"\w*(Token|Handle|Iterator|Marker)|ResponseMetadata")


@dataclass(frozen=True)
class Renaming:
    prefix: str
    account: str
    region: str
    _object_keys: dict[str, str] = field(default_factory=dict)
    """Those that were listed, by their plain spelling. Firehose puts its stream's name in them."""

    def outward(self, operation: str, params: Json) -> Json:
        real: Json = _rewritten(params, self._real)
        if "Bucket" in params and params.get("Key") in self._object_keys:
            real["Key"] = self._object_keys[params["Key"]]
        for key in real.keys() & {"Name", "name"}:
            if _NAMED_PLAINLY.fullmatch(operation):
                real[key] = self._named(real[key])
        return real

    def inward(self, answer: Json) -> Json:
        restored: Json = _rewritten(answer, lambda _, text: self._plain(text))
        for stored in answer.get("Contents", ()):
            self._object_keys[self._plain(stored["Key"])] = stored["Key"]
        for key in restored.keys() & {"Tags", "tags"}:
            restored[key] = _without_the_sandboxs(restored[key])
        if "Payload" in restored:
            data = self._plain(restored["Payload"].read().decode()).encode()
            restored["Payload"] = StreamingBody(io.BytesIO(data), len(data))
        return restored

    @cached_property
    def _before_a_name(self) -> list[re.Pattern[str]]:
        """Each ends where a resource's own name begins. A policy may have a wildcard before it."""
        starts = [s for n in _NAMINGS for s in n.starts(self.prefix, r"[\w*-]*", r"(\d{12}|\*)")]
        unrenamed = rf"(?!{self.prefix}|/aws/|default\b)"
        return [re.compile(f"(?>{start}){unrenamed}") for start in (*starts, _BEFORE_A_SOURCE)]

    def _real(self, key: str, text: str) -> str:
        text = text.replace(DEFAULT_ACCOUNT, self.account).replace(DEFAULT_REGION, self.region)
        for start in self._before_a_name:
            text = start.sub(lambda found: found[0] + self.prefix, text)
        return self._named(text) if _NAMES.fullmatch(key) else text

    def _named(self, name: str) -> str:
        is_theirs = name in ("", "default") or name.startswith(("arn:", "AWS/", "/aws/", "aws."))
        return name if is_theirs or self.prefix in name else self.prefix + name

    def _plain(self, text: str) -> str:
        return plain(text, self.prefix, self.account, self.region)


Send = Callable[[Any, str, Json], Json]
"""Makes a call, given a client, the name of its method and the parameters."""


def send(client: Any, method: str, params: Json) -> Json:
    return dict(getattr(client, method)(**params))


class RenamingClient:
    """A boto3 client, to which a test speaks in plain names."""

    def __init__(self, client: Any, renaming: Renaming, send: Send = send) -> None:
        self._client, self._renaming, self._send = client, renaming, send

    def __getattr__(self, name: str) -> Any:
        if name in self._client.meta.method_to_api_mapping:
            return partial(self._call, name)
        if name in ("get_paginator", "get_waiter"):  # so that their calls come back here
            return partial(getattr(type(self._client), name), self)
        return getattr(self._client, name)

    def _call(self, method: str, /, **params: Any) -> Json:
        operation, renaming = self._client.meta.method_to_api_mapping[method], self._renaming
        try:
            answer = self._send(self._client, method, renaming.outward(operation, params))
        except ClientError as error:
            raise type(error)(renaming.inward(error.response), operation) from None
        return renaming.inward(answer)


def _without_the_sandboxs(tags: Json | list[Json]) -> Json | list[Json]:
    added = (CLASS_TAG, OWNER_TAG)
    if isinstance(tags, dict):
        return {key: value for key, value in tags.items() if key not in added}
    return [tag for tag in tags if tag.get("Key", tag.get("key")) not in added]


def _rewritten(value: Any, rewrite: Callable[[str, str], str], key: str = "") -> Any:
    """A copy, in which `rewrite` has been given each text with its member's name."""
    match value:
        case _ if _OPAQUE.fullmatch(key):
            return value
        case str():
            return rewrite(key, value)
        case list() | tuple():
            return [_rewritten(member, rewrite, key) for member in value]
        case {"Name": str(name), "Value": str(text)} if name in _DIMENSIONS:
            return {"Name": name, "Value": rewrite("NamePrefix", text)}
        case dict():
            return {name: _rewritten(member, rewrite, name) for name, member in value.items()}
    return value
