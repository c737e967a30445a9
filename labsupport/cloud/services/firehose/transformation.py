"""Passing a buffer through a Lambda function.

Source: Firehose Developer Guide, "Amazon Data Firehose Data Transformation".
"""

import base64
import json
from dataclasses import replace
from typing import TYPE_CHECKING

from ...runtime import trace
from ...runtime.arns import name_of, parse
from ...runtime.clock import to_millis
from ...runtime.errors import AwsError
from ...runtime.service import Json
from .batch import Held, assume, write
from .destination import MIB

if TYPE_CHECKING:
    from .delivery_stream import DeliveryStream
    from .service import Cloud

DEFAULT_RETRIES = 3
_RETRY_SECONDS = 1
_RECORD_OVERHEAD_BYTES = 150  # of the event, so that small records do not overfill it


class Transformation:
    """Invokes the function for 1 MiB of records at a time, in order, then writes the results."""

    def __init__(self, cloud: "Cloud", stream: "DeliveryStream", records: list[Held]) -> None:
        self._cloud, self._stream = cloud, stream
        self._parameters = stream.destination.processors["Lambda"]
        self._function = self._parameters["LambdaArn"]
        self._portions = _portions(records)
        self._results: list[Held] = []
        self._attempts = 0

    def proceed(self) -> None:
        if not self._portions:
            for failed in (False, True):
                if records := [held for held in self._results if bool(held.failure) == failed]:
                    write(self._cloud, self._stream, records)
            return
        cloud, stream, self._attempts = self._cloud, self._stream, self._attempts + 1
        event = json.dumps(self._event())
        try:
            role = self._parameters.get("RoleArn", stream.destination.role)
            caller = assume(cloud, stream.arn, role)
            cloud.lambda_.call(caller, self._function, event, self._finished)
        except AwsError as error:
            self._failed("Lambda.InvokeFailed", error.explanation)

    def _event(self) -> Json:
        stream = self._stream
        return {
            "invocationId": self._cloud.ids.uuid(),
            "deliveryStreamArn": stream.arn,
            **({"sourceKinesisStreamArn": stream.source.arn} if stream.source else {}),
            "region": parse(stream.arn).region,
            "records": [
                {
                    "recordId": held.message,
                    "approximateArrivalTimestamp": to_millis(held.at),
                    "data": base64.b64encode(held.data).decode(),
                }
                for held in self._portions[0]
            ],
        }

    def _finished(self, run: trace.Finished) -> None:
        name = name_of(self._function)
        if run.outcome != "success":
            self._failed("Lambda.FunctionError", f"{name} failed: {run.error_message}")
            return
        try:
            returned = {entry["recordId"]: entry for entry in json.loads(run.response)["records"]}
        except (TypeError, KeyError):
            returned = {}
        for held in self._portions[0]:
            self._read(held, returned.get(held.message), name)
        self._next()

    def _read(self, held: Held, entry: Json | None, name: str) -> None:
        match entry:
            case {"result": "Ok", "data": str(data)}:
                try:
                    self._results.append(replace(held, data=base64.b64decode(data, validate=True)))
                except ValueError:
                    self._reject(held, "Lambda.JsonMappingException", "its data is not Base64")
            case {"result": "Dropped"}:
                now, reason = self._cloud.clock.now, f"{name} marked it Dropped"
                self._cloud.record(trace.FilteredOut(now, held.message, self._stream.arn, reason))
            case None:
                self._reject(held, "Lambda.MissingRecordId", f"{name} did not return its recordId")
            case _:
                reason = f"{name} did not return it with the result Ok and its data"
                self._reject(held, "Lambda.ProcessingFailedStatus", reason)

    def _failed(self, code: str, reason: str) -> None:
        retries = self._parameters.get("NumberOfRetries", "")
        if self._attempts <= (int(retries) if retries.isdecimal() else DEFAULT_RETRIES):
            self._cloud.clock.after(_RETRY_SECONDS, self.proceed)
            return
        for held in self._portions[0]:
            self._reject(held, code, reason)
        self._next()

    def _reject(self, held: Held, code: str, reason: str) -> None:
        report = {
            "attemptsMade": self._attempts,
            "arrivalTimestamp": to_millis(held.at),
            "errorCode": code,
            "errorMessage": reason,
            "attemptEndingTimestamp": to_millis(self._cloud.clock.now),
            "rawData": base64.b64encode(held.data).decode(),
            "lambdaArn": self._function,
        }
        self._results.append(replace(held, data=json.dumps(report).encode(), failure=reason))

    def _next(self) -> None:
        del self._portions[0]
        self._attempts = 0
        self._cloud.clock.after(0, self.proceed)


def _portions(records: list[Held]) -> list[list[Held]]:
    portions: list[list[Held]] = []
    size = MIB
    for held in records:
        if size >= MIB:
            portions.append([])
            size = 0
        portions[-1].append(held)
        size += len(held.data) + _RECORD_OVERHEAD_BYTES
    return portions
