"""What happens before and after moto answers a call to DynamoDB."""

from collections.abc import Iterable

from ...core import Core
from ...runtime import moto_backend
from ...runtime.service import Call, Json
from ...shared.moto_service import MotoService
from . import table_deletion
from .permissions import needs
from .time_to_live import TimeToLive
from .tokens import Tokens


class DynamoDb(MotoService):
    not_modelled = (
        "PutResourcePolicy",
        "EnableKinesisStreamingDestination",
        # moto runs PartiQL, but the tables that it needs permission for are inside the statement.
        "ExecuteStatement",
        "BatchExecuteStatement",
        "ExecuteTransaction",
    )

    def __init__(self, cloud: Core) -> None:
        super().__init__(cloud)
        self._time_to_live = TimeToLive(cloud)
        self._tokens = Tokens(cloud.clock)

    def resource_names(self) -> Iterable[str]:
        regions = self._cloud.gateway.regions
        return moto_backend.table_names(self._cloud.account, regions)

    def _respond(self, call: Call) -> Json:
        self._refuse_if_not_modelled(call)
        self._require(call, needs(call))
        if call.operation == "UpdateTimeToLive":
            return self._time_to_live.update(call)
        if call.operation == "ListTables" and not moto_backend.is_loaded("dynamodb"):
            return {"TableNames": []}
        if call.operation == "TransactWriteItems":
            return self._tokens.once(call, self._pass_on)
        return self._pass_on(call)

    def _pass_on(self, call: Call) -> Json:
        response = call.ask_moto(call)
        if "Error" not in response:
            self._time_to_live.note(call)
        if call.operation == "DeleteTable":
            table_deletion.reword(response)
        return response
