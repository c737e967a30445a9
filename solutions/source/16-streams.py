# %% [markdown]
"""
# 16 · Streams

A queue forgets a message once it is done. A **stream** keeps every record, in order, and each reader
remembers how far it has got. That gives a fourth retry shape. By the end of this lab you will be able to:

- say where a reader starts, and replay a stream to a new one;
- recognise a blocked shard, and free it without losing or repeating a record;
- read faster and keep order, filter what a function is given, and choose between a queue and a stream.

```mermaid
flowchart LR
    app([wallet]) --> stream[(payments)]
    stream -- its own checkpoint --> record[record-payment] --> ledger([ledger])
    stream -- its own checkpoint, filtered --> review[review-payment]
    record -. what it gives up .-> net[(queue or bucket)]
```
"""

# %%
import json
from datetime import timedelta

import boto3

import labsupport
from labsupport.course.shapes import compare, explorer

lab = labsupport.start("16-streams")
kinesis, lambda_, iam = boto3.client("kinesis"), boto3.client("lambda"), boto3.client("iam")
sqs, cloudwatch = boto3.client("sqs"), boto3.client("cloudwatch")


def pay(stream, *names, poison=None, key=None):
    """A-1 is account A's first payment. The account is its partition key."""
    for name in names:
        payment = {"id": name, "amount": "twelve" if name == poison else 500}
        kinesis.put_record(
            StreamName=stream.name, Data=json.dumps(payment), PartitionKey=key or name[0]
        )


lab

# %% [markdown]
"""
## A checkpoint for each shard

As in lab 11, a Kinesis stream is made of **shards**, and a record's **partition key** picks its shard. There
it gets a **sequence number**, which only rises.

An event source mapping reads each shard in order, one batch at a time. When a batch succeeds, nothing is
deleted. The mapping just moves its **checkpoint** past it. So a new mapping must be told where to begin:

| `StartingPosition` | Begins with |
|:--|:--|
| `TRIM_HORIZON` | the oldest record that the stream still has |
| `AT_TIMESTAMP` | the first record at or after a `StartingPositionTimestamp` |
| `LATEST` | the tip of the stream |

**Predict:** two payments are in the stream before the mapping is made, and one comes after. Which are
recorded?
"""

# %%
lab.predict("from-latest", "c")

# %%
given = lab.stage("unmapped")
pay(given.stream, "A-1", "A-2")
lambda_.create_event_source_mapping(
    EventSourceArn=given.stream.arn, FunctionName=given.function.name, StartingPosition="LATEST"
)
pay(given.stream, "A-3")

lab.wait(10)
given.ledger.accepted()

# %%
lab.reveal("from-latest")

# %% [markdown]
"""
On AWS a new mapping can take minutes to start reading, and `LATEST` may miss what comes meanwhile too. When
every record matters, start from one of the other two.

**Predict:** now a second function is mapped to the same stream, from `TRIM_HORIZON`. What does it get?
"""

# %%
lab.predict("second-mapping", "c")

# %%
lambda_.create_event_source_mapping(
    EventSourceArn=given.stream.arn, FunctionName=given.review.name, StartingPosition="TRIM_HORIZON"
)

lab.wait(10)
lab.timeline()

# %%
lab.reveal("second-mapping")

# %% [markdown]
"""
Two mappings on a queue would share its messages out. On a stream each gets them all, and one reader's
progress is nothing to another. That was also a **replay**: a record stays for the stream's **retention**, 24
hours unless you lengthen it, whether or not it has been read.

## A poison record blocks its shard

A handler gets each record's data in Base64. This is all of `record-payment`:

```python
for record in event["Records"]:
    ledger.record(json.loads(base64.b64decode(record["kinesis"]["data"])))
```

The next stream has two shards, with account A in one and B in the other. The mapping has its default settings.

**Predict:** `A-2` can never succeed. What happens to `A-3` and `B-1`, which come an hour later?
"""

# %%
lab.predict("behind-in-the-shard", "b")

# %%
given = lab.stage("mapped")
pay(given.stream, "A-1")
lab.wait(10)
pay(given.stream, "A-2", poison="A-2")
lab.wait(hours=1)
pay(given.stream, "A-3", "B-1")

lab.wait(days=1)
lab.timeline()

# %%
lab.reveal("behind-in-the-shard")

# %% [markdown]
"""
A checkpoint is one number. It cannot say "all but that one", so it stays before `A-2`, and by default Lambda
retries until the record **expires**. Every key in that shard waits, and any record that came just after the
poison is about to expire with it. More shards are no way out: after a split, the new shards are not read
until the old one is finished.

No queue fills up to warn you. The metric to alarm on is the function's `IteratorAge`: how old the last record
of a batch was when the function got it, in milliseconds.
"""

# %%
ages = cloudwatch.get_metric_statistics(
    Namespace="AWS/Lambda",
    MetricName="IteratorAge",
    Dimensions=[{"Name": "FunctionName", "Value": given.function.name}],
    StartTime=lab.now - timedelta(hours=25),
    EndTime=lab.now - timedelta(minutes=61),
    Period=6 * 3600,
    Statistics=["Maximum"],
)["Datapoints"]
for point in sorted(ages, key=lambda point: point["Timestamp"]):
    print(
        f"six hours from {point['Timestamp']:%a %H:%M}: up to {point['Maximum'] / 3.6e6:.0f} h behind"
    )

# %% [markdown]
"""
Here is the stream beside lab 04's three shapes, with the same five payments and one shard. A FIFO queue holds
up one group. A stream holds up the whole shard, so B waits too.
"""

# %%
compare(source="all four")

# %% [markdown]
"""
Turn the safety net on, and see which shape gives up first.
"""

# %%
explorer("all four")

# %% [markdown]
"""
## Giving up

A stream has no redrive policy, and a function's own DLQ serves only asynchronous invocations. These settings
are all on the **mapping**:

| Setting | Default | Does |
|:--|:--|:--|
| `MaximumRetryAttempts` | no limit | gives up on a batch after so many retries |
| `MaximumRecordAgeInSeconds` | no limit | gives up on any record that is older, tried or not. At least 60 |
| `DestinationConfig` | none | tells a queue, a topic or a bucket what was given up, under the function's role |

The pauses between retries grow. AWS does not publish them; here they double from half a second to a minute.

**Predict:** four payments are one batch, and the third is poison. With two retries, how often are `A-1` and
`A-4` recorded?
"""

# %%
lab.predict("giving-up", "c")

# %%
given = lab.stage("mapped")
lambda_.update_event_source_mapping(
    UUID=given.mapping_uuid,
    MaximumRetryAttempts=2,
    DestinationConfig={"OnFailure": {"Destination": given.queue.arn}},
)
pay(given.stream, "A-1", "A-2", "A-3", "A-4", poison="A-3")

lab.wait(minutes=1)
given.ledger.accepted()

# %%
lab.reveal("giving-up")

# %% [markdown]
"""
The shard moves again, at a price. Lambda retries a batch as a whole, and gives it up as a whole.

**Predict:** the queue has a message now. What is in it?
"""

# %%
lab.predict("in-the-destination", "c")

# %%
[message] = sqs.receive_message(QueueUrl=given.queue.url)["Messages"]
json.loads(message["Body"])

# %%
lab.reveal("in-the-destination")

# %% [markdown]
"""
A queue or a topic gets a **pointer**: a shard, and a range of sequence numbers. The data is still only in the
stream, and expires with it, however long the queue keeps the pointer. A **bucket** gets the same record with
the whole event added, as `payload`.

## Sparing the good records

With `BisectBatchOnFunctionError`, Lambda splits a batch that fails in two, and tries each half. Splitting
spends no retries, so in the end only the poison is given up.

**Predict:** the same four payments. How often are `A-1` and `A-4` recorded now?
"""

# %%
lab.predict("bisected", "b")

# %%
given = lab.stage("mapped")
lambda_.update_event_source_mapping(
    UUID=given.mapping_uuid, MaximumRetryAttempts=1, BisectBatchOnFunctionError=True
)
pay(given.stream, "A-1", "A-2", "A-3", "A-4", poison="A-3")

lab.wait(minutes=1)
print("recorded:", given.ledger.accepted())
lab.why("A-1")

# %%
lab.reveal("bisected")

# %% [markdown]
"""
`A-4` is saved, but `A-1` ran again, because Lambda did not know how far the handler had got. A **partial batch
response** tells it. The setting is lab 01's, and the `itemIdentifier` is a record's sequence number.

**Predict:** this handler does what was right on a standard queue. It tries every record, and lists only `A-3`.
How often are `A-1` and `A-4` recorded?
"""

# %%
lab.predict("lowest-failure", "b")

# %%
given = lab.stage("mapped")


def lists_each_failure(event, context):
    import base64
    import json

    import ledger

    failures = []
    for record in event["Records"]:
        try:
            ledger.record(json.loads(base64.b64decode(record["kinesis"]["data"])))
        except ledger.LedgerError:
            failures.append({"itemIdentifier": record["kinesis"]["sequenceNumber"]})
    return {"batchItemFailures": failures}


lab.deploy(given.function.name, lists_each_failure)
lambda_.update_event_source_mapping(
    UUID=given.mapping_uuid,
    MaximumRetryAttempts=1,
    FunctionResponseTypes=["ReportBatchItemFailures"],
)
pay(given.stream, "A-1", "A-2", "A-3", "A-4", poison="A-3")

lab.wait(minutes=1)
print("recorded:", given.ledger.accepted())
lab.why("A-4")

# %%
lab.reveal("lowest-failure")

# %% [markdown]
"""
The checkpoint is still one number. It moves up to the **lowest** failure, and everything from there on
comes again, listed or not. Work done after a failure is work done twice, and out of order. (`A-4` had three
attempts with one retry allowed, because the count starts again whenever the checkpoint moves. It
ends as "lost" because Lambda gave it up with `A-3`, and cannot know that the ledger has it.)

So the two settings do different jobs. A partial response spares the records *before* the poison from being
repeated. Bisecting spares those *after* it from being given up with it.

### Exercise: unblock the shard, and lose nothing

Change the handler and the mapping so that poison neither blocks the shard nor harms a good payment. Whoever
looks into it a week later must be able to get the poison's data: from a bucket, from a queue, or by
following a pointer into the stream. The mapping may put it there, or your handler may. Whatever holds the
data, or the pointer, must keep it for that long, and a log does not count.

Poison is of two kinds: a payment that the ledger always refuses, and text that is not JSON.

The stream has one shard. The function's role may already send to `given.queue` and write to `given.bucket`. The
ledger records whatever it is given, as often as it is given it, and raises `ledger.LedgerError` when it cannot.
"""

# %%
given = lab.stage("unblock-the-shard")
given


# %%
def handler(event, context):
    import base64
    import json

    import ledger

    # BEGIN SOLUTION
    for record in event["Records"]:
        try:
            ledger.record(json.loads(base64.b64decode(record["kinesis"]["data"])))
        except (ledger.LedgerError, ValueError):
            return {"batchItemFailures": [{"itemIdentifier": record["kinesis"]["sequenceNumber"]}]}
    return {"batchItemFailures": []}
    # END SOLUTION


lab.deploy(given.function.name, handler)

# %%
# BEGIN SOLUTION
lambda_.update_event_source_mapping(
    UUID=given.mapping_uuid,
    FunctionResponseTypes=["ReportBatchItemFailures"],
    BisectBatchOnFunctionError=True,
    MaximumRetryAttempts=3,
    DestinationConfig={"OnFailure": {"Destination": given.bucket.arn}},
)
# END SOLUTION
lab.diagram()

# %%
lab.check("unblock-the-shard")

# %% [markdown]
"""
## Following a pointer

A pointer is enough, if you follow it in time. Reading a shard takes two calls:

```python
iterator = kinesis.get_shard_iterator(
    StreamARN=..., ShardId=..., ShardIteratorType="AT_SEQUENCE_NUMBER", StartingSequenceNumber=...
)["ShardIterator"]
answer = kinesis.get_records(ShardIterator=iterator)
```

The answer has `Records`, each with its `SequenceNumber` and its `Data` as plain bytes, and a
`NextShardIterator` to go on with. One read may give more records than you want, or fewer, or none at all.

### Exercise: recover the records from a pointer

`record-payment` gives up on a batch at its first failure, and sends a pointer to `failed-payments`. That
part is not yours to change. A minute later, the pointers reach your function, `recover-payments`, as SQS
messages. Each `body` is JSON like the message that you read above, and its range includes both ends.

Record each payment of each failed batch in the ledger, and no other. None of them had been recorded, and none
is poison. Your function's role may read the stream, and its timeout is a minute.
"""

# %%
given = lab.stage("recover-from-pointer")
given


# %%
def handler(event, context):
    import json

    import boto3
    import ledger

    kinesis = boto3.client("kinesis")
    # BEGIN SOLUTION
    for message in event["Records"]:
        batch = json.loads(message["body"])["KinesisBatchInfo"]
        iterator = kinesis.get_shard_iterator(
            StreamARN=batch["streamArn"],
            ShardId=batch["shardId"],
            ShardIteratorType="AT_SEQUENCE_NUMBER",
            StartingSequenceNumber=batch["startSequenceNumber"],
        )["ShardIterator"]
        reached, last = 0, int(batch["endSequenceNumber"])
        while reached < last:
            answer = kinesis.get_records(ShardIterator=iterator)
            for record in answer["Records"]:
                reached = int(record["SequenceNumber"])
                if reached <= last:
                    ledger.record(json.loads(record["Data"]))
            iterator = answer.get("NextShardIterator")
    # END SOLUTION


lab.deploy(given.function.name, handler)

# %%
lab.check("recover-from-pointer")

# %% [markdown]
"""
Those payments reached the ledger after later ones of the same account. As with a FIFO queue's DLQ, giving up
trades order for progress.

## Faster, and still in order

One batch at a time is a speed limit. `ParallelizationFactor` lets a mapping run up to 10 batches of each shard at
once, with no more shards to pay for. This ledger takes a second over each payment.

**Predict:** the factor is 10, and nine payments come with the partition key `"wallet"`. How many runs are there
at once?
"""

# %%
lab.predict("one-key", "a")

# %%
given = lab.stage("slow-ledger")
lambda_.update_event_source_mapping(UUID=given.mapping_uuid, BatchSize=1, ParallelizationFactor=10)
pay(given.stream, "A-1", "B-1", "C-1", "A-2", "B-2", "C-2", "A-3", "B-3", "C-3", key="wallet")

lab.wait(15)
lab.timeline()

# %%
lab.reveal("one-key")

# %% [markdown]
"""
Lambda deals a shard's records into lanes **by partition key**, so that each key's stay in order. One key is one
lane. Here are the same payments, with the account as the key:
"""

# %%
given = lab.stage("slow-ledger")
lambda_.update_event_source_mapping(UUID=given.mapping_uuid, BatchSize=1, ParallelizationFactor=10)
pay(given.stream, "A-1", "B-1", "C-1", "A-2", "B-2", "C-2", "A-3", "B-3", "C-3")

lab.wait(15)
lab.timeline()

# %% [markdown]
"""
Keys are dealt by a hash, so two may share a lane while another lane is idle. Leave room for that.

### Exercise: keep order at twice the rate

The ledger takes a quarter of a second over each payment, so one lane does nearly 4 a second. The wallet now sends
8 a second. Write the producer, and change the mapping or the stream so that the reader keeps up.

A payment is `{"id": "AC-7", "account": "AC", "amount": 500, "sent_at": ...}`, and a record's data must be its
JSON. There are 100 accounts, `AA` to `JJ`: enough keys for the hash to give every lane of every shard a nearly
equal share. The handler already stops at a failure and reports it. Leave it as it is.

A lane that gets half of the load, 4 a second, falls slowly behind. The check fails that design, even if no
payment is late by the end of its story.
"""

# %%
given = lab.stage("twice-the-rate")
given


# %%
def send_payment(kinesis, stream_name, payment):
    import json

    # BEGIN SOLUTION
    kinesis.put_record(
        StreamName=stream_name, Data=json.dumps(payment), PartitionKey=payment["account"]
    )
    # END SOLUTION


# %%
# BEGIN SOLUTION
mapping = lambda_.update_event_source_mapping(UUID=given.mapping_uuid, ParallelizationFactor=8)
# END SOLUTION

# %%
lab.check("twice-the-rate", send_payment)

# %% [markdown]
"""
## Filters

Any mapping can have `FilterCriteria`, so that you pay for no run that has nothing to do. A pattern is written
as in lab 09. The record's own JSON is under `body` for a queue, and under `data` for Kinesis, already decoded.
A mapping takes up to five filters, and a record needs to match only one.

**Predict:** this mapping is on a *queue*, and wants only large payments. Where is the small one afterwards?
"""

# %%
lab.predict("skipped-on-a-queue", "b")

# %%
given = lab.stage("review-queue")
large = {"body": {"amount": [{"numeric": [">", 1000]}]}}
lambda_.create_event_source_mapping(
    EventSourceArn=given.queue.arn,
    FunctionName=given.review.name,
    FilterCriteria={"Filters": [{"Pattern": json.dumps(large)}]},
)
sqs.send_message(QueueUrl=given.queue.url, MessageBody=json.dumps({"id": "A-1", "amount": 500}))

lab.wait(minutes=1)
lab.why("A-1")

# %%
lab.reveal("skipped-on-a-queue")

# %% [markdown]
"""
On a queue, a filter **deletes** what it skips, and no DLQ gets it. Two filtered mappings on one queue destroy each
other's messages: to route, filter at a topic, as in lab 05. On a stream a filter only moves its own checkpoint, so
every reader can have its own.

### Exercise: a reader for some of the records

The wallet's stream carries records such as `{"id": "record-7", "type": "payment", "amount": 7500}`, with other
types too. An amount is a whole number. Map `review-payment` to the stream, so that it is invoked for each
`payment` of 5,000 or more and for each `chargeback`, and is given no other record.

It must also get those from the hour before you make the mapping. Its role may read the stream.
"""

# %%
given = lab.stage("fraud-review")
given

# %%
# BEGIN SOLUTION
patterns = [
    {"data": {"type": ["payment"], "amount": [{"numeric": [">=", 5000]}]}},
    {"data": {"type": ["chargeback"]}},
]
mapping = lambda_.create_event_source_mapping(
    EventSourceArn=given.stream.arn,
    FunctionName=given.function.name,
    StartingPosition="TRIM_HORIZON",
    FilterCriteria={"Filters": [{"Pattern": json.dumps(pattern)} for pattern in patterns]},
)
# END SOLUTION

# %%
lab.check("fraud-review")

# %% [markdown]
"""
## Queue or stream

| | Standard queue | FIFO queue | Stream |
|:--|:--|:--|:--|
| After success | deleted | deleted | kept, until retention ends |
| Several consumers | share the messages | share the messages | each gets all |
| Order | best effort | in a group | for a partition key |
| Poison holds up | its batch | its group | its shard |
| Safety net | a DLQ, with the message | a DLQ, with the message | a pointer, or a bucket with the data |
| Runs at once | grow with the backlog | at most one for each group | shards × factor |
| Alarm on | age of the oldest message | age of the oldest message | `IteratorAge` |

Choose a queue when each message is a job that succeeds or fails by itself. Choose a stream when the *sequence* is
what matters, and several readers need it, or may need it again.

## On your own

### Exercise: arrival times, from a goal

A ride-hailing app puts records such as `{"id": "R1-7", "type": "eta", "ride": "R1", "minutes_away": 3}` to the
stream `rides`, with the ride as the partition key. `push-arrival` must pass each one of the type `eta` to
`phones.push(update)`, which raises `phones.PushError` when it cannot push. An update whose `minutes_away` is
`null` is poison. Whatever else is in the stream must not be pushed, and need not be kept.

A late arrival time is worse than none. The mapping is sometimes **paused**, by being disabled for a while.
When it starts again, an update that has waited for more than a minute may be dropped, and one that has
waited for more than three must be. So any limit on an update's age from 60 to 180 seconds will do. Poison
is never just dropped: however long it has waited, it must be kept, in a bucket, in a queue or by way of a
pointer.

There is no mapping yet, and the function's role may neither read the stream nor write to `given.bucket`, which
you may use or not.
"""

# %%
given = lab.stage("arrival-times")
given


# %%
def handler(event, context):
    import base64
    import json

    import phones

    # BEGIN SOLUTION
    for record in event["Records"]:
        try:
            phones.push(json.loads(base64.b64decode(record["kinesis"]["data"])))
        except phones.PushError:
            return {"batchItemFailures": [{"itemIdentifier": record["kinesis"]["sequenceNumber"]}]}
    return {"batchItemFailures": []}
    # END SOLUTION


lab.deploy(given.function.name, handler)

# %%
# BEGIN SOLUTION
reads = ["DescribeStream", "DescribeStreamSummary", "GetRecords", "GetShardIterator", "ListShards"]
grants = {
    given.stream.arn: [f"kinesis:{action}" for action in reads],
    given.bucket.arn: ["s3:ListBucket"],
    f"{given.bucket.arn}/*": ["s3:PutObject"],
}
statements = [{"Effect": "Allow", "Action": a, "Resource": arn} for arn, a in grants.items()]
iam.put_role_policy(
    RoleName=given.function.role_name,
    PolicyName="read-and-keep",
    PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": statements}),
)
mapping = lambda_.create_event_source_mapping(
    EventSourceArn=given.stream.arn,
    FunctionName=given.function.name,
    StartingPosition="TRIM_HORIZON",
    FilterCriteria={"Filters": [{"Pattern": json.dumps({"data": {"type": ["eta"]}})}]},
    FunctionResponseTypes=["ReportBatchItemFailures"],
    BisectBatchOnFunctionError=True,
    MaximumRetryAttempts=2,
    MaximumRecordAgeInSeconds=120,
    DestinationConfig={"OnFailure": {"Destination": given.bucket.arn}},
)
# END SOLUTION

# %%
lab.check("arrival-times")

# %% [markdown]
"""
## Takeaways

- A mapping keeps one **checkpoint** for each shard, and deletes nothing. Each reader has its own, and a new one
  can replay whatever retention still holds.
- By default, a poison record **blocks its shard** until it expires. Limit the retries, and alarm on `IteratorAge`.
- A partial response repeats from the **lowest** failure, so stop there. **Bisecting** keeps good records from
  being given up with the bad one.
- A queue or a topic gets a **pointer**, which is good only while the stream has the records. A bucket gets the data.
- The partition key is the unit of both order and speed.
- A filter on a queue's mapping deletes what it skips.
- A crash still repeats a batch, so a stream's handler needs lab 06 too.

| When an exam question says | Think of |
|:--|:--|
| several consumers of the same ordered data, or replay | Kinesis Data Streams |
| one bad record stops processing | a retry limit, bisecting and an on-failure destination, on the mapping |
| `IteratorAge` rises, with no errors | a higher parallelization factor, more shards, or a faster function |
| invoke the function only for some records, with no code | an event filter on the mapping |
| many readers slow each other down | enhanced fan-out, which gives each its own 2 MB a second of each shard |

## Questions
"""

# %%
lab.answer("age-keeps-rising", "c")

# %%
lab.answer("after-the-weekend", "b")

# %%
lab.answer("teams-and-a-replay", "d")

# %% [markdown]
"""
## Your progress

Next: [17 · The outbox](17-outbox.ipynb).
"""

# %%
lab.progress()
