"""One call to the account, with all that must be done before it and after it."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

import jmespath
from botocore.exceptions import ClientError

from ..cloud.runtime.service import Json
from . import guard, journal, patch, readiness, sharing
from .account import Account, Patience, answered_at
from .creations import BILLED_WHILE_IT_EXISTS, CREATIONS, GLOBAL, Creation
from .errors import explained
from .kinds import BY_NAME
from .ledger import Item, Ledger
from .names import rewritten
from .shared_role import SharedRole

SETTLE_SECONDS = 15
"""From a change of settings to the next traffic, and before a reading of the logs."""

_DEFAULTS: dict[str, Json] = {
    "ReceiveMessage": {"WaitTimeSeconds": 3},  # a short poll may miss what is there
    "ListQueues": {"MaxResults": 1_000},  # without it, there is no next page
}


class Exchange:
    def __init__(self, account: Account, ledger: Ledger, shared_role: SharedRole | None) -> None:
        self._account, self._ledger, self._shared_role = account, ledger, shared_role
        self._view = sharing.OwnView(ledger)
        self._changed_at: datetime | None = None
        self._granted_at: datetime | None = None
        self._announced: set[str] = set()
        self.sendings: list[journal.Sending] = []

    def begin_afresh(self, deleted: Iterable[Item], left: Iterable[Item]) -> None:
        self.sendings, self._announced = [], set()
        self._view.hide([*deleted, *left])
        if self._shared_role:
            self._shared_role.forget()

    def announce(self, kind: str) -> None:
        if kind in BILLED_WHILE_IT_EXISTS and kind not in self._announced:
            self._announced.add(kind)
            print(f"While it exists, each {kind} is billed {BILLED_WHILE_IT_EXISTS[kind]}.")

    def settle(self) -> None:
        if changed_at := self._changed_at:
            moment = changed_at + timedelta(seconds=SETTLE_SECONDS)
            self._account.wait_until(moment, "Waiting for your changes to take effect")
            self._changed_at = None

    def let_logs_arrive(self) -> None:
        self._account.wait(SETTLE_SECONDS, "Waiting for the logs to arrive")

    def send(self, client: Any, service: str, operation: str, asked: Json) -> Json:
        region, creation = client.meta.region_name, CREATIONS.get((service, operation))
        asked, owner = journal.with_bodies_read(asked), self._ledger.owner
        params = _DEFAULTS.get(operation, {}) | sharing.narrowed(owner, operation, asked)
        if self._shared_role:
            params = self._shared_role.outward(service, params)
        if creation:
            params = creation.tagged(params, owner.tags)
            self.announce(creation.kind)
            self._note(creation, region, str(params.get(creation.name or "", "(unnamed)")))
        if operation in journal.TRAFFIC:
            self.settle()
        if operation == "FilterLogEvents" and "nextToken" not in params:
            self.let_logs_arrive()
        response = self._send_patiently(client, service, operation, params)
        if creation:
            self._finish_creating(creation, region, params, response)
        self._remember(client, operation, asked, response)
        readiness.wait_until_ready(self._account, service, region, operation, params | response)
        self._view.apply(operation, region, params, response)
        return self._shared_role.inward(service, asked, response) if self._shared_role else response

    def _send_patiently(self, client: Any, service: str, operation: str, params: Json) -> Json:
        clock, grants_are_new = Patience(self._account), None
        while True:
            try:
                with explained():
                    return patch.send(client, operation, dict(params))
            except ClientError as error:
                if grants_are_new is None:
                    grants_are_new = self._granted_just_before(answered_at(error.response))
                if not clock.pause(*readiness.worth_waiting(error, service, grants_are_new)):
                    raise

    def _granted_just_before(self, moment: datetime) -> bool:
        spreading = timedelta(seconds=readiness.PROPAGATION_SECONDS)
        return self._granted_at is not None and moment < self._granted_at + spreading

    def _note(self, creation: Creation, region: str, name: str) -> None:
        place = GLOBAL if BY_NAME[creation.kind].is_global else region
        self._ledger.note_creating(Item(creation.kind, place, name))

    def _finish_creating(self, made: Creation, region: str, params: Json, response: Json) -> None:
        if made.id:
            self._note(made, region, jmespath.search(made.id, response))
        if made.kind == "bucket":
            tags = Creation("bucket", None, "TagSet").tagged({}, self._ledger.owner.tags)
            self._account.call(
                "s3", region, "PutBucketTagging", Bucket=params["Bucket"], Tagging=tags
            )

    def _remember(self, client: Any, operation: str, params: Json, response: Json) -> None:
        at, service = answered_at(response), client.meta.service_model.service_name
        if operation in journal.TRAFFIC:
            copies = rewritten(params, str), rewritten(response, str)
            self.sendings.append(journal.Sending(at, client, operation, *copies))
        elif not guard.only_reads(service, operation):
            self._changed_at = at
            if service == "iam":
                self._granted_at = at
