"""Questions on Lambda's mappings on a stream."""

import json
from datetime import timedelta
from typing import Any

from ....grading import Evidence
from ....staging import admitting
from ..bench import HOUR, LEDGER, MINUTE, WORKER, Bench, body, numbered
from ..item import Domain, Measure, Refusal, Topic, right, wrong
from ..measures import (
    ALARMS,
    ENTRIES,
    RUNS,
    arrivals,
    contents,
    entered,
    fates,
    peak_concurrency,
    together,
)

topic = Topic(
    16,
    shown_in={
        "A checkpoint for each shard": "late-readers since-the-bug",
        "A poison record blocks its shard": "split-while-blocked quiet-blockage",
        "Giving up": "given-up-whole pointer-permission",
        "Sparing the good records": "past-the-failure spare-the-batch",
        "Faster, and still in order": "lanes-and-shards",
        "Filters": "one-in-five",
    },
)

_APPLIES = "for record in records: apply(data(record))"
_STOPS_AT = """
    for record in records:
        if json.loads(data(record))["id"] == "trade-{bad}":
            {how}
        apply(data(record))
"""
_REPORTS = 'return failing([record["kinesis"]["sequenceNumber"]])'
_PARTIAL: dict[str, Any] = {"FunctionResponseTypes": ["ReportBatchItemFailures"]}
_MAY_NOT_SEND = Refusal("does not have permissions to call SendMessage")


def _raising_at(bad: int) -> str:
    return _STOPS_AT.format(bad=bad, how="raise ValueError('cannot be processed')")


def _different_entries(seen: Evidence) -> int:
    return len({sent.body for sent in entered(seen, LEDGER)})


def _only(pattern: dict[str, Any]) -> dict[str, Any]:
    return {"Filters": [{"Pattern": json.dumps(pattern)}]}


@topic.number(
    Domain.PERFORMANCE,
    "A stream holds $before records. An hour later two functions are mapped to it, one from "
    "`TRIM_HORIZON` and one from `LATEST`. Once both are reading, $after more records are put. How "
    "many records are the two functions given, added together?",
    11,
    "Each mapping has its own checkpoint, so both get the $after new records. Only the one from "
    "`TRIM_HORIZON` also gets the $before old ones, which makes $key.",
    "Readers of a stream do not share its records out. Count for each by itself.",
    measure=ENTRIES,
    variants=[{"before": 8, "after": 2}, {"before": 4, "after": 6}],
)
def late_readers(bench: Bench, before: int = 5, after: int = 3) -> None:
    stream = bench.stream("trades")
    bench.put(stream, *numbered("old", before))
    bench.wait(HOUR)
    bench.read(stream.arn, _APPLIES)
    bench.read(stream.arn, _APPLIES, name="second", StartingPosition="LATEST")
    bench.wait(10 * MINUTE)
    bench.put(stream, *numbered("new", after))
    bench.wait(MINUTE)


@topic.choice(
    Domain.RESILIENT,
    "A stream holds ten hours of trades. For the last three, a bug made its reader drop them and "
    "report success. The code is mended. It must now be given those three hours again, and nothing "
    "older. What does that?",
    wrong(
        "Replace the mapping with one that starts at `TRIM_HORIZON`.",
        "That starts at the oldest record, so the first seven hours are repeated too.",
        "early, late",
        position="TRIM_HORIZON",
    ),
    wrong(
        "Disable the mapping, and enable it again after a few minutes.",
        "It goes on from its checkpoint, which has already passed those trades.",
        "none",
    ),
    wrong(
        "Replace the mapping with one that starts at `LATEST`.",
        "That is the tip of the stream, and not the last record that was handled properly.",
        "none",
        position="LATEST",
    ),
    right(
        "Replace the mapping with one that starts at `AT_TIMESTAMP`.",
        "Reading deletes nothing, and a new mapping can begin at any moment within the retention.",
        position="AT_TIMESTAMP",
    ),
    measure=contents(LEDGER),
    goal="late",
)
def since_the_bug(bench: Bench, position: str = "") -> None:
    stream = bench.stream("trades")
    uuid = bench.read(stream.arn, "pass")
    for name, hours in ("early", 8), ("late", 2):
        bench.put(stream, name)
        bench.wait(hours * HOUR)
    if position:
        since: dict[str, Any] = {"StartingPositionTimestamp": bench.cloud.now - timedelta(hours=3)}
        start: dict[str, Any] = {"StartingPosition": position}
        start |= since if position == "AT_TIMESTAMP" else {}
        bench.lambda_.delete_event_source_mapping(UUID=uuid)
        bench.wait(5 * MINUTE)
        bench.read(stream.arn, _APPLIES, **start)
    else:
        bench.worker(_APPLIES)
        for is_enabled in (False, True):
            bench.lambda_.update_event_source_mapping(UUID=uuid, Enabled=is_enabled)
            bench.wait(5 * MINUTE)
    bench.wait(MINUTE)


@topic.choice(
    Domain.RESILIENT,
    "A stream's only shard is blocked by a record that always fails. An engineer splits the shard "
    "in two. Good records then arrive in both new shards. Which of them are processed in the next "
    "hour?",
    wrong(
        "Those in both of the shards.",
        "They would overtake older records of their own keys, which Lambda does not allow.",
        "done, done",
    ),
    right(
        "Those in neither shard.",
        "To keep each key in order, a new shard is not read until its parent has been finished.",
        "waiting, waiting",
    ),
    wrong(
        "Those in the shard without the bad record's key.",
        "A split moves no record. The bad one is still in the parent, which both new shards await.",
        "waiting, done",
    ),
    wrong(
        "Those in the shard with the bad record's key.",
        "A key's later records cannot pass its earlier one, which has not been dealt with.",
        "done, waiting",
    ),
    measure=fates("A-1", "B-1"),
)
def split_while_blocked(bench: Bench) -> None:
    stream = bench.stream("trades")
    bench.read(stream.arn, _raising_at(1))
    bench.put(stream, "trade-1", key="A")
    bench.wait(MINUTE)
    bench.client("kinesis").update_shard_count(
        StreamName=stream.name, TargetShardCount=2, ScalingType="UNIFORM_SCALING"
    )
    bench.wait(5 * MINUTE)
    bench.put(stream, "A-1", "B-1")
    bench.wait(HOUR)


@topic.choice(
    Domain.RESILIENT,
    "A stream's handler never raises: it reports a failed record in a partial batch response. The "
    "mapping retries without limit. On-call must hear when one record has held up a shard for ten "
    "minutes. Which metric should the alarm watch?",
    right(
        "The function's `IteratorAge`.",
        "The same record is handed over again and again, and is older each time.",
        metric="IteratorAge",
        above=10 * MINUTE * 1_000,
    ),
    wrong(
        "The function's `Errors`.",
        "A run that returns a list of failures has succeeded, as far as that metric goes.",
        0,
        metric="Errors",
    ),
    wrong(
        "The function's `AsyncEventAge`.",
        "That is for asynchronous events, and a mapping invokes synchronously.",
        0,
        metric="AsyncEventAge",
    ),
    wrong(
        "The function's `Throttles`.",
        "A blocked shard runs one batch at a time, and is refused no concurrency.",
        0,
        metric="Throttles",
    ),
    measure=Measure("Whether it goes off", lambda seen: min(1, int(ALARMS.read(seen)))),
    goal=1,
)
def quiet_blockage(bench: Bench, metric: str, above: int = 0) -> None:
    stream = bench.stream("trades")
    bench.read(stream.arn, _STOPS_AT.format(bad=1, how=_REPORTS), **_PARTIAL)
    bench.watch("AWS/Lambda", metric, above, FunctionName=WORKER)
    bench.put(stream, "trade-1")
    bench.wait(20 * MINUTE)


@topic.number(
    Domain.RESILIENT,
    "A batch from a stream has $size records. The handler writes a ledger entry for each in turn, "
    "and raises before writing number $bad, which can never succeed. The mapping's only setting "
    "for errors is a `MaximumRetryAttempts` of $retries. How many entries are written?",
    9,
    "The whole batch is tried once, and retried $retries more times. Each run writes the records "
    "before number $bad, which makes $key. Those after it are given up without being tried.",
    "Lambda does not know how far a run that raised had got. The first run is not a retry.",
    measure=ENTRIES,
    variants=[{"size": 5, "bad": 3, "retries": 3}, {"size": 8, "bad": 6, "retries": 4}],
)
def given_up_whole(bench: Bench, size: int = 6, bad: int = 4, retries: int = 2) -> None:
    stream = bench.stream("trades")
    bench.put(stream, *numbered("trade", size))
    bench.read(stream.arn, _raising_at(bad), MaximumRetryAttempts=retries)
    bench.wait(10 * MINUTE)


@topic.choice(
    Domain.SECURE,
    "A mapping on a Kinesis stream is to have a queue in the same account as its on-failure "
    "destination. Nothing may send to that queue yet. Who must be allowed `sqs:SendMessage`?",
    wrong(
        "The Lambda service, in the queue's policy.",
        "Lambda does not send as itself here, as SNS and S3 do.",
        _MAY_NOT_SEND,
        service="lambda",
    ),
    wrong(
        "The Kinesis service, in the queue's policy.",
        "The stream sends nothing. It does not even know that a reader failed.",
        _MAY_NOT_SEND,
        service="kinesis",
    ),
    right(
        "The function's role, in its own policy.",
        "The mapping reads the stream and writes to the destination under the execution role.",
        role=f"{WORKER}-role",
    ),
    wrong(
        "The producer's role, in its own policy.",
        "The producer's part ended when the stream stored the record.",
        _MAY_NOT_SEND,
        role="producer-role",
    ),
    measure=arrivals("failures"),
    goal=1,
)
def pointer_permission(bench: Bench, service: str = "", role: str = "") -> None:
    stream, queue = bench.stream("trades"), bench.queue("failures")
    function = bench.worker("raise ValueError('cannot be processed')", may=None)
    bench.worker(name="producer", may="kinesis:PutRecord")
    bench.let_read(stream, function)
    if service:
        bench.guard(queue, admitting(service, "sqs:SendMessage"))
    else:
        bench.allow(role, ["sqs:SendMessage"], queue.arn, "send")
    bench.mapping(
        stream,
        function,
        StartingPosition="TRIM_HORIZON",
        MaximumRetryAttempts=0,
        DestinationConfig={"OnFailure": {"Destination": queue.arn}},
    )
    bench.put(stream, "trade-1")
    bench.wait(MINUTE)


@topic.number(
    Domain.RESILIENT,
    "A batch from a stream has $size records, and the mapping takes partial batch responses. The "
    "handler tries every record, writes a ledger entry for each that succeeds, and lists those "
    "that fail. Only number $bad fails, and only the first time. How many entries are written?",
    11,
    "The checkpoint moves up to number $bad, and everything from there comes again, listed or not. "
    "So each record after it is written twice and the others once, which makes $key.",
    "A checkpoint is one number. Where can it stand after the first run?",
    measure=ENTRIES,
    variants=[{"size": 5, "bad": 2}, {"size": 10, "bad": 4}],
)
def past_the_failure(bench: Bench, size: int = 7, bad: int = 3) -> None:
    code = f"""
        failed = [records.pop({bad - 1})] if len(records) == {size} else []
        {_APPLIES}
        return failing(record["kinesis"]["sequenceNumber"] for record in failed)
    """
    stream = bench.stream("trades")
    bench.put(stream, *numbered("trade", size))
    bench.read(stream.arn, code, **_PARTIAL)
    bench.wait(10 * MINUTE)


@topic.choice(
    Domain.RESILIENT,
    "All of a stream's records have one partition key. The handler raises at a malformed one, and "
    "after two retries the mapping gives the batch up, with the good records behind it. Which two "
    "changes to the mapping would each get every good record processed?",
    wrong(
        "Raise the number of retries to 10.",
        "Each run stops at the same record, and the batch is still given up whole.",
        2,
        MaximumRetryAttempts=10,
    ),
    right(
        "Lower the size of a batch to 1.",
        "The bad record then has no batch-mates to take with it, at the price of more runs.",
        BatchSize=1,
    ),
    wrong(
        "Raise the parallelization factor to 10.",
        "One key is one lane, so the same records are still batched together.",
        2,
        ParallelizationFactor=10,
    ),
    wrong(
        "Turn on partial batch responses.",
        "This handler raises and lists nothing, which fails the whole batch as before.",
        2,
        None,
        **_PARTIAL,
    ),
    right(
        "Turn on bisecting after an error.",
        "Lambda halves a failing batch until the bad record is alone, and gives up only that.",
        BisectBatchOnFunctionError=True,
    ),
    measure=Measure("Good records processed, of 5", _different_entries),
    goal=5,
)
def spare_the_batch(bench: Bench, **settings: Any) -> None:
    stream = bench.stream("trades")
    bench.put(stream, *numbered("trade", 6))
    settings.setdefault("MaximumRetryAttempts", 2)
    bench.read(stream.arn, _raising_at(3), **settings)
    bench.wait(20 * MINUTE)


@topic.number(
    Domain.PERFORMANCE,
    "A stream has $shards shards, each with a long backlog under thousands of partition keys. Its "
    "mapping has a batch size of $size and a `ParallelizationFactor` of $factor. At most how many "
    "runs of the function are there at once?",
    6,
    "The factor is for each shard, so $shards shards with $factor lanes each make $key. The size "
    "of a batch plays no part.",
    "Unlike a queue's, a stream's mapping does not grow with the backlog. What is the factor for?",
    measure=Measure("Runs at once", peak_concurrency, rows=()),
    variants=[{"shards": 4, "factor": 2}, {"shards": 3, "factor": 4, "size": 2}],
)
def lanes_and_shards(bench: Bench, shards: int = 2, factor: int = 3, size: int = 5) -> None:
    stream = bench.stream("trades", shards)
    records = [{"PartitionKey": name, "Data": body(name)} for name in numbered("trade", 150)]
    bench.client("kinesis").put_records(StreamName=stream.name, Records=records)
    bench.read(stream.arn, "time.sleep(5)", BatchSize=size, ParallelizationFactor=factor)
    bench.wait(8)


@topic.choice(
    Domain.COST,
    'A function reads a quiet Kinesis stream of JSON such as `{"type": "refund"}`, and ignores all '
    "but the refunds. Most of its runs have nothing to do. Which filter on the mapping saves those "
    "runs, and still passes the refunds?",
    wrong(
        '`{"body": {"type": ["refund"]}}`',
        "That is where a queue's message is. Here it matches nothing, so refunds are skipped too.",
        "0; 0",
        under="body",
    ),
    wrong(
        '`{"detail": {"type": ["refund"]}}`',
        "That is where an EventBridge event keeps its own fields. A record has no such key.",
        "0; 0",
        under="detail",
    ),
    right(
        '`{"data": {"type": ["refund"]}}`',
        "Lambda decodes each record, and offers its JSON to the filter under that key.",
        under="data",
    ),
    wrong(
        '`{"Records": {"type": ["refund"]}}`',
        "A filter is tried on each record, before they are gathered into an event.",
        "0; 0",
        under="Records",
    ),
    measure=together(RUNS, ENTRIES),
    goal="1; 1",
)
def one_in_five(bench: Bench, under: str) -> None:
    stream = bench.stream("trades")
    bench.read(stream.arn, _APPLIES, FilterCriteria=_only({under: {"type": ["refund"]}}))
    for name in (*numbered("sale", 4), "refund-1"):
        bench.put(stream, name, type=name.partition("-")[0])
        bench.wait(MINUTE)
