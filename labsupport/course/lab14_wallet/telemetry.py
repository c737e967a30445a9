"""The app's pings: into a stream, honestly answered, and archived."""

import gzip
import json
from abc import abstractmethod
from collections import Counter, defaultdict
from typing import Any

from ...blueprint import Blueprint
from ...blueprint.api_calls import api_key
from ...blueprint.kinds.api import RestApi
from ...cloud.runtime.arns import name_of, parse
from ...cloud.runtime.service import Json
from ...cloud.services.apigateway import Answered
from ...cloud.services.firehose import Delivered, DeliveryDelayed
from ...cloud.services.firehose.causes import CannotRead
from ...cloud.services.kinesis import PutThrottled, RecordStored
from ...cloud.services.kinesis.shard import WRITE_BYTES_PER_SECOND, WRITES_PER_SECOND
from ...grading import Drill, Evidence, MistakeError
from ...grading.requirement import Part
from ...plots.charts.responses import was_stored
from ...plots.diagrams.blame import Hop
from ...plots.diagrams.graph import Graph
from ...wording import count, duration
from ..shared.direct_diagnoses import answers_by_label, excerpt, holds, is_success, require_accepted
from ..shared.ping_files import PREFIX, require_one_to_a_line
from ..shared.rider_phones import is_worth_retrying, wait_for_a_new_second
from . import hops
from .scene import ARCHIVE, WalletRequirement

API, STAGE = "telemetry", "prod"
PEAK, DEVICES = 1_200, 300
_FIRST = "first-ping"
_ANSWER_SECONDS = 31
_ARCHIVE_SECONDS = 180 + 10  # reading the stream takes a moment too
_LONGEST_BUFFER_SECONDS = 900
_BUCKET = f"arn:aws:s3:::{ARCHIVE}"


def _boxes(built: Blueprint, graph: Graph) -> set[str]:
    starts = [key for key, node in graph.nodes.items() if node.kind in ("API", "HTTP API")]
    starts += [stream.arn for stream in built.streams] + [d.arn for d in built.delivery_streams]
    return graph.downstream([*starts, _BUCKET], short_of=["alarm"])


PART = Part(
    "telemetry",
    lambda built: any((built.apis, built.http_apis, built.streams, built.delivery_streams)),
    "build it. There is no API yet, and no stream.",
    _boxes,
)


def _api(built: Blueprint) -> RestApi | None:
    """Of several attempts, the last."""
    return next((api for api in reversed(built.apis) if api.name == API), None)


def _ping(name: str, device: int) -> Json:
    return {"id": name, "deviceId": f"device-{device}", "screen": "pay"}


def _post(drill: Drill, *pings: Json) -> bool:
    """All in one second. Returns whether the last answer was for a ping that was stored."""
    api = _api(drill.blueprint)
    assert api is not None
    for place, ping in enumerate(pings):
        url = f"{api.url(STAGE)}/pings"
        drill.cloud.apigateway.request_later(0.9 * place / len(pings), "POST", url, ping)
    drill.wait(_ANSWER_SECONDS)
    return was_stored(next(e for e in reversed(drill.cloud.trace) if isinstance(e, Answered)))


class _Telemetry(WalletRequirement):
    """One ordinary ping goes first. The rest of a drill would tell nothing if that fails."""

    part = PART
    doing: str

    @abstractmethod
    def go_on(self, drill: Drill) -> Any: ...

    @abstractmethod
    def examine(self, seen: Evidence, entrance: Hop) -> str: ...

    def drill(self, drill: Drill) -> Any:
        drill.say(self.doing)
        api = _api(drill.blueprint)
        works = api and api.stage(STAGE) and _post(drill, _ping(_FIRST, 0))
        return self.go_on(drill) if works else None

    def judge(self, seen: Evidence) -> str:
        headline = "there is nowhere to post a ping."
        if (api := _api(seen.blueprint)) is None:
            saw = f"there is no REST API named {API}."
            raise MistakeError("no-api", headline, saw, hop=Hop(lacks=f"the API {API}"))
        if (stage := api.stage(STAGE)) is None:
            saw = f"{API} has not been deployed to a stage named {STAGE}."
            raise MistakeError("not-deployed", headline, saw, hop=Hop(api_key(api)))
        try:
            return self.examine(seen, _entrance(seen, api))
        except MistakeError as mistake:
            if stage.methods != api.methods:
                mistake.also = f"the stage {STAGE} does not have your latest changes. Deploy them."
            raise


def _entrance(seen: Evidence, api: RestApi) -> Hop:
    """The hop from the API to its stream, which the first ping must have taken."""
    answer, streams = answers_by_label(seen)[_FIRST], seen.blueprint.streams
    behind = answer.function or (streams[0].arn if len(streams) == 1 else None)
    with hops.at(Hop(api_key(api), behind)):
        require_accepted(answer)
    assert answer.backend is not None
    records = [r for r in seen.of(RecordStored) if r.message in answer.backend.messages]
    if not records:
        raise MistakeError(
            "no-stream",
            f"{_FIRST} is in no Kinesis stream.",
            f"the API sent it to {answer.backend.service}, where nobody else can read or replay "
            "it.",
            hop=Hop(api_key(api), lacks="a stream"),
        )
    hop = Hop(api_key(api), records[0].stream)
    if not holds(records[0].body, json.loads(answer.body)):
        saw = f"the record holds {excerpt(records[0].body)}, and not the JSON that was posted."
        raise MistakeError("wrong-data", f"{_FIRST} was not stored whole.", saw, hop=hop)
    return hop


class Peak(_Telemetry):
    id = "wallet-peak"
    title = "Every ping, at the peak"
    doing = f"{PEAK:,} pings in one second"
    sent = f"{doing}, from {DEVICES} devices."
    expected = "each stored whole at the first try, and each device's all in one shard."
    hints = (
        "This is lab 11's service integration, from nothing: a stream, a role, an API with its "
        "resource and method, the integration, its responses, and a deployment.",
        f"A shard takes {WRITES_PER_SECOND:,} records a second. The key must be the same for one "
        "device's pings, and differ between devices.",
        "Two shards are enough. The template gives `StreamName`, `PartitionKey` as "
        "`$input.json('$.deviceId')`, and `Data` as `\"$util.base64Encode($input.body)\"`.",
    )

    def go_on(self, drill: Drill) -> None:
        wait_for_a_new_second(drill.cloud)
        _post(drill, *(_ping(f"ping-{number}", number % DEVICES) for number in range(PEAK)))

    def examine(self, seen: Evidence, entrance: Hop) -> str:
        stored = seen.of(RecordStored)
        if throttled := seen.of(PutThrottled):
            raise _why_throttled(seen, throttled)
        with hops.at(entrance):
            for answer in seen.of(Answered):
                require_accepted(answer)
        devices = {
            message: json.loads(answer.body)["deviceId"]
            for answer in seen.of(Answered)
            for message in (answer.backend.messages if answer.backend else ())
        }
        shards: defaultdict[str, set[str]] = defaultdict(set)
        for record in (record for record in stored if record.message in devices):
            shards[devices[record.message]].add(record.shard)
        if scattered := sum(len(own) > 1 for own in shards.values()):
            raise MistakeError(
                "order-lost",
                f"the pings of {count(scattered, 'device')} are in more than one shard.",
                "their partition key changes from ping to ping, and order holds only in a shard.",
                hop=entrance,
            )
        return f"all {PEAK:,} pings were stored, and each device kept to one shard."


def _why_throttled(seen: Evidence, throttled: list[PutThrottled]) -> MistakeError:
    headline, arn = f"Kinesis throttled {len(throttled):,} of {PEAK:,} pings.", throttled[0].stream
    [(key, pings)] = Counter(p.key for p in (*throttled, *seen.of(RecordStored))).most_common(1)
    room = f"a shard takes {WRITES_PER_SECOND:,} records a second"
    if pings > WRITES_PER_SECOND:
        diagnosis = "hot-key"
        saw = f"they share the partition key {excerpt(key)}. One key has one shard, and {room}."
    else:
        shards = next(len(s.shards) for s in seen.blueprint.streams if s.arn == arn)
        diagnosis = "too-few-shards"
        saw = (
            f"{throttled[0].shard} was full. {name_of(arn)} has {count(shards, 'shard')}, and "
            f"{room}."
        )
    return MistakeError(diagnosis, headline, saw, picture=".shards()", hop=Hop(arn))


class HonestAnswers(_Telemetry):
    id = "wallet-answers"
    title = "Honest answers"
    doing = "pings to a full shard, and with Kinesis down"
    sent = "a good ping, one while every shard was full, and one while Kinesis was down."
    expected = "2xx for the first, and 429 or 5xx for the other two."
    hints = (
        "The default integration response takes every status that no other one does, errors "
        "included.",
        "A `selectionPattern` is tested against Kinesis's status: 400 for a throttle, and 5xx for "
        "an outage.",
        'Declare 503 with `put_method_response`, choose it with `selectionPattern=r"[45]\\d\\d"`, '
        "and deploy again.",
    )

    def go_on(self, drill: Drill) -> None:
        wait_for_a_new_second(drill.cloud)
        for stream in drill.blueprint.streams:
            kinesis = drill.cloud.client("kinesis", parse(stream.arn).region)
            for start in stream.shards.values():
                filler = {"Data": bytes(WRITE_BYTES_PER_SECOND - 1), "PartitionKey": "k"}
                kinesis.put_record(StreamName=stream.name, ExplicitHashKey=start, **filler)
        _post(drill, _ping("throttled", 1))
        drill.cloud.disrupt("kinesis", 1)
        _post(drill, _ping("in-outage", 2))

    def examine(self, seen: Evidence, entrance: Hop) -> str:
        answers = answers_by_label(seen)
        for label, trouble in (("throttled", "a full shard"), ("in-outage", "an outage")):
            answer = answers[label]
            if is_worth_retrying(answer.status):
                continue
            said = answer.backend.status if answer.backend else "nothing"
            headline = f"{trouble} was answered with {answer.status}, so the ping is lost."
            if is_success(answer):
                diagnosis = f"{label}-as-200"
                saw = (
                    f"Kinesis answered {said}, and your error mapping has no integration response "
                    "that turns that into an error."
                )
            else:
                diagnosis, saw = "not-retryable", "the app tries again only after a 429 or a 5xx."
            raise MistakeError(diagnosis, headline, saw, picture=f'.why("{label}")', hop=entrance)
        return "a full shard and an outage were both answered with an error that the app retries."


class Archive(_Telemetry):
    id = "wallet-archive"
    title = "Pings in the archive"
    needs = (("bucket", ARCHIVE),)
    doing = "the archive of pings"
    sent = "6 pings, within a minute."
    expected = f"all in {ARCHIVE} under {PREFIX} within 3 minutes, one JSON object to a line."
    hints = (
        "Firehose reads the stream and writes the files, under a role that may do both: "
        "`kinesis:DescribeStream`, `ListShards`, `GetShardIterator` and `GetRecords` on the "
        "stream, and `s3:PutObject` on the bucket's objects, with the other S3 actions AWS lists.",
        "Its defaults are wrong here in three ways: the prefix, the buffer's interval, and what "
        "comes between two records.",
        "Set `Prefix`, `BufferingHints`, and a `ProcessingConfiguration` with the processor "
        "`AppendDelimiterToRecord`.",
    )

    def go_on(self, drill: Drill) -> tuple[list[Json], dict[str, str]]:
        pings = [_ping(f"ping-{n}", n) for n in drill.random.sample(range(1, DEVICES), 5)]
        _post(drill, *pings)
        drill.wait(_LONGEST_BUFFER_SECONDS)
        s3, files = drill.cloud.client("s3"), {}
        for item in s3.list_objects_v2(Bucket=ARCHIVE).get("Contents", []):
            body = s3.get_object(Bucket=ARCHIVE, Key=item["Key"])["Body"].read()
            if item["Key"].endswith(".gz") and body.startswith(b"\x1f\x8b"):
                body = gzip.decompress(body)
            files[item["Key"]] = body.decode(errors="replace")
        return [_ping(_FIRST, 0), *pings], files

    def examine(self, seen: Evidence, entrance: Hop) -> str:
        pings, files = seen.plan
        deliveries = [d for d in seen.of(Delivered) if d.bucket == ARCHIVE and not d.failure]
        if not deliveries:
            raise _why_unarchived(seen, entrance.target)
        wanted = [delivery for delivery in deliveries if delivery.key.startswith(PREFIX)]
        with hops.at(Hop(deliveries[0].where, _BUCKET)):
            if not wanted:
                saw = f"the file is {excerpt(deliveries[0].key, 40)}. The date follows your Prefix."
                raise MistakeError("wrong-prefix", f"no ping is under {PREFIX}", saw)
            texts = (files[key] for key in dict.fromkeys(delivery.key for delivery in wanted))
            lines = [line for text in texts for line in text.split("\n") if line.strip()]
            require_one_to_a_line(pings, lines)
            if (late := min(delivery.at for delivery in wanted)) > _ARCHIVE_SECONDS:
                saw = "a few pings never fill a buffer, so its interval decides."
                raise MistakeError("too-late", f"the first file took {duration(late)}.", saw)
        return f"the pings were under {PREFIX} after {duration(late)}, one to a line."


def _why_unarchived(seen: Evidence, stream: str | None) -> MistakeError:
    headline = f"no ping reached {ARCHIVE}."
    readers = [d for d in seen.blueprint.delivery_streams if d.source == stream]
    if not readers:
        saw = f"no Firehose stream has {name_of(stream or '')} as its source."
        return MistakeError("no-firehose", headline, saw, hop=Hop(stream, lacks="Firehose"))
    hop = Hop(readers[0].arn, readers[0].destination.settings["BucketARN"])
    if delays := seen.of(DeliveryDelayed):
        hop = Hop(stream, readers[0].arn) if isinstance(delays[0].because, CannotRead) else hop
        return MistakeError("cannot-deliver", headline, f"{delays[0].reason.rstrip('.')}.", hop=hop)
    if not (elsewhere := seen.of(Delivered)):
        saw = "Firehose's function marked every record Dropped."
        return MistakeError("all-dropped", headline, saw, hop=Hop(readers[0].arn))
    if failure := elsewhere[0].failure:
        saw = f"they were filed as failures, because {failure}."
        return MistakeError("transformation-failed", headline, saw, hop=Hop(readers[0].arn))
    return MistakeError("wrong-bucket", headline, f"they went to {elsewhere[0].bucket}.", hop=hop)
