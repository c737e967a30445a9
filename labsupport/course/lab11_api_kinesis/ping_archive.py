"""Lab 11's exercise on the way out of the stream: files that a query engine can read."""

import gzip

from ...cloud.runtime.service import Json
from ...cloud.services.apigateway import Answered
from ...cloud.services.firehose import Delivered, DeliveryDelayed
from ...grading import Drill, Evidence, MistakeError
from ...staging import Builder, Given
from ...wording import duration
from ..shared import telemetry
from ..shared.direct_diagnoses import excerpt, require_accepted
from ..shared.ping_api import PingExercise, post
from ..shared.ping_files import PREFIX, require_one_to_a_line
from ..shared.rider_phones import RIDERS, ping
from ..shared.telemetry import API, BUCKET, STREAM

_DEADLINE_SECONDS = 120 + 10  # reading the stream, and any function, take a moment too
_LONGEST_BUFFER_SECONDS = 900


class ReadableFiles(PingExercise):
    id = "readable-files"
    title = "Files that Athena can read"
    needs = (("api", API), ("stream", STREAM), ("bucket", BUCKET))
    sent = "5 pings to POST /pings, all in one second."
    expected = (
        f"all 5 in {BUCKET} under {PREFIX} within about 2 minutes, one JSON object to a line."
    )
    hints = (
        "Start from the `create_delivery_stream` call above. Everything that is missing goes in "
        "its `ExtendedS3DestinationConfiguration`.",
        '`BufferingHints` needs both `"IntervalInSeconds"` and `"SizeInMBs"`. `Prefix` is text.',
        '`ProcessingConfiguration` is `{"Enabled": True, "Processors": [{"Type": '
        '"AppendDelimiterToRecord"}]}`.',
    )

    def stage(self, builder: Builder) -> Given:
        return telemetry.with_bucket(builder)

    def drill(self, drill: Drill) -> tuple[list[Json], dict[str, str]]:
        pings = [ping(number) for number in drill.random.sample(range(RIDERS), 5)]
        post(drill, *pings)
        drill.wait(_LONGEST_BUFFER_SECONDS + 30)
        s3, files = drill.cloud.client("s3"), {}
        for item in s3.list_objects_v2(Bucket=BUCKET).get("Contents", []):
            body = s3.get_object(Bucket=BUCKET, Key=item["Key"])["Body"].read()
            # Athena goes by the extension.
            if item["Key"].endswith(".gz") and body.startswith(b"\x1f\x8b"):
                body = gzip.decompress(body)
            files[item["Key"]] = body.decode(errors="replace")
        return pings, files

    def examine(self, seen: Evidence) -> str:
        pings, files = seen.plan
        for answer in seen.of(Answered):
            require_accepted(answer)
        deliveries = [d for d in seen.of(Delivered) if d.bucket == BUCKET and not d.failure]
        if not deliveries:
            raise _nothing_arrived(seen)
        wanted = [d for d in deliveries if d.key.startswith(PREFIX)]
        if not wanted:
            raise MistakeError(
                "wrong-prefix",
                f"the pings are in the bucket, but not under {PREFIX}",
                f"the file is {excerpt(deliveries[0].key, 40)}. Firehose puts the date straight "
                "after your Prefix, which needs its own slash.",
            )
        lines = [
            line
            for key in dict.fromkeys(delivery.key for delivery in wanted)
            for line in files[key].split("\n")
            if line.strip()
        ]
        require_one_to_a_line(pings, lines)
        if (late := max(delivery.at for delivery in wanted)) > _DEADLINE_SECONDS:
            raise MistakeError(
                "too-late",
                f"the file is readable, but came after {duration(late)}.",
                "five pings never fill a buffer, so its interval decides. The default is 300 "
                "seconds.",
            )
        return f"the 5 pings were under {PREFIX} after {duration(late)}, one to a line."


def _nothing_arrived(seen: Evidence) -> MistakeError:
    headline, streams = f"no ping reached {BUCKET}.", seen.blueprint.delivery_streams
    if not streams:
        return MistakeError("no-firehose", headline, "there is no Firehose stream.")
    if delays := seen.of(DeliveryDelayed):
        return MistakeError("cannot-deliver", headline, f"{delays[0].reason.rstrip('.')}.")
    if elsewhere := seen.of(Delivered):
        if failure := elsewhere[0].failure:
            saw = f"they were filed as failures, because {failure}."
            return MistakeError("transformation-failed", "no ping arrived as a ping.", saw)
        return MistakeError("wrong-bucket", headline, f"they went to {elsewhere[0].bucket}.")
    if any(stream.source and stream.source.endswith(f"/{STREAM}") for stream in streams):
        return MistakeError("all-dropped", headline, "your function marked every record Dropped.")
    return MistakeError(
        "not-reading",
        headline,
        f"{streams[0].name} does not read {STREAM}. Without DeliveryStreamType and a source, a "
        "Firehose stream waits for direct puts.",
    )
