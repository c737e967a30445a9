"""Amazon S3's event notifications. moto keeps the objects, and is never told whom to notify."""

from typing import TYPE_CHECKING

from botocore import xform_name

from ...runtime.ids import Ids
from ...runtime.service import Call, Json, perform
from .changes import CHANGING_OPERATIONS, Cause, Watch
from .configuration import Configuration
from .delivery import announce
from .notification_api import NotificationApi
from .restores import Restores

if TYPE_CHECKING:
    from ...cloud import Cloud


class S3:
    def __init__(self, cloud: "Cloud") -> None:
        self.configurations: dict[str, Configuration] = {}
        """By the name of the bucket."""
        self.ids = Ids(f"s3-{cloud.seed}")
        self.announced = 0
        self._cloud = cloud
        self._restores = Restores(cloud)
        self._operations = NotificationApi(cloud).operations() | self._restores.operations()

    def answer(self, call: Call) -> Json:
        """For a call that has passed its permission checks."""
        if method := self._operations.get(xform_name(call.operation)):
            return perform(method, call)
        watch = Watch(call) if call.operation in CHANGING_OPERATIONS else None
        response = call.ask_moto(call)
        if "Error" in response:
            return response
        if watch:
            cause = Cause.of(call, self.ids)
            response["ResponseMetadata"] |= cause.metadata
            for change in watch.changes(response):
                announce(self._cloud, change, cause)
        elif call.operation == "HeadObject":
            self._restores.show_progress(call, response)
        elif call.operation == "DeleteBucket":
            self.configurations.pop(call.params["Bucket"], None)
        return response
