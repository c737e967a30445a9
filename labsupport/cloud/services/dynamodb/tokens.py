"""A transaction's ClientRequestToken, which moto ignores.

Source: TransactWriteItems. It does not say what becomes of a cancelled transaction's token, so
only one that succeeded is remembered.
"""

import copy
from collections.abc import Callable

from ...runtime.clock import Clock
from ...runtime.errors import AwsError
from ...runtime.service import Call, Json

TOKEN_SECONDS = 10 * 60


class Tokens:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._used: dict[tuple[str, str, str], Json] = {}

    def once(self, call: Call, transact: Callable[[Call], Json]) -> Json:
        if "ClientRequestToken" not in call.params:
            return transact(call)
        token = call.caller.account, call.region, call.params["ClientRequestToken"]
        if token not in self._used:
            response = transact(call)
            if "Error" not in response:
                self._used[token] = copy.deepcopy(call.params)
                self._clock.after(TOKEN_SECONDS, self._used.pop, token)
            return response
        if self._used[token] != call.params:
            raise AwsError(
                "IdempotentParameterMismatchException",
                "The request uses the same client token as a previous, but non-identical request.",
            )
        return {}
