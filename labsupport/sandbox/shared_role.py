"""For an account that forbids new roles. Every resource runs under one that it already has.

The roles that a lab makes are then kept here, and a check judges those, not the shared one.
"""

from functools import partial

from botocore import xform_name

from ..cloud import simulate
from ..cloud.runtime.arns import name_of
from ..cloud.runtime.service import Json
from .guard import only_reads
from .kinds import of_service
from .names import rewritten


class SharedRole:
    def __init__(self, arn: str) -> None:
        self.arn = arn
        self._changes: list[tuple[str, Json]] = []
        self._imagined: set[str] = set()
        self._meant_for: dict[tuple[str, str], str] = {}

    def forget(self) -> None:
        self._changes, self._imagined, self._meant_for = [], set(), {}

    def answer(self, operation: str, params: Json) -> Json:
        """As IAM would."""
        with simulate() as cloud:
            iam = cloud.client("iam")
            for name, given in [*self._changes, (operation, params)]:
                answer: Json = getattr(iam, xform_name(name))(**given)
        if not only_reads("iam", operation):
            self._changes.append((operation, params))
        if operation == "CreateRole":
            self._imagined.add(answer["Role"]["Arn"])
        return answer

    def outward(self, service: str, params: Json) -> Json:
        def stand_in(text: str) -> str:
            for arn in sorted(self._imagined, key=len, reverse=True):
                if arn in text:
                    self._meant_for[_holder(service, params)] = arn
                    text = text.replace(arn, self.arn)
            return text

        return dict(rewritten(params, stand_in))

    def inward(self, service: str, params: Json, response: Json) -> Json:
        meant = self._meant_for.get(_holder(service, params))
        swap = partial(_swapped, self.arn, meant or self.arn)
        if isinstance(exported := response.get("body"), bytes):  # an API's deployed definition
            response["body"] = swap(exported.decode()).encode()
        return dict(rewritten(response, swap))


def _swapped(old: str, new: str, text: str) -> str:
    return text.replace(old, new)


def _holder(service: str, params: Json) -> tuple[str, str]:
    keys = (key for kind in of_service(service) for key in kind.role_holders)
    return service, name_of(str(next((params[key] for key in keys if key in params), "")))
