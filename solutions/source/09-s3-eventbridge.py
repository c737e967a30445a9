# %% [markdown]
"""
# 09 · S3 to EventBridge

A bucket's own rules know three destinations and two filters, and may not overlap. **EventBridge** takes
the routing out of the bucket. Events arrive on a **bus**; each **rule** there has a **pattern**, and
sends what matches to its **targets**. By the end of this lab you will be able to:

- route uploads by key and size, to workflows, streams and FIFO queues;
- tell an event that did not match from one that was not delivered, and keep the second kind;
- replay the events that a bad deploy lost;
- choose between EventBridge and a bucket's own notifications.

```mermaid
flowchart LR
    bucket[(newsroom-uploads)] -- every event --> bus{{default bus}}
    bus --> large[rule: large videos] --> flow([transcode workflow])
    bus --> photos[rule: new photos] --> fn[make-thumbnail]
    bus --> all[rule: everything] --> audit[(audit.fifo)]
    all -. could not deliver .-> dlq[(target DLQ)]
    bus <-. keep, replay .-> archive[(archive)]
```
"""

# %%
import io
import json

import boto3
from botocore.exceptions import ClientError

import labsupport

lab = labsupport.start("09-s3-eventbridge")
s3, sqs = boto3.client("s3"), boto3.client("sqs")
events, iam = boto3.client("events"), boto3.client("iam")


def upload(bucket, key, size=2_000, **extra):
    s3.upload_fileobj(io.BytesIO(bytes(size)), bucket.name, key, ExtraArgs=extra)


def take(queue):
    """The bodies of the messages that are waiting, which it then deletes."""
    bodies, poll = [], {"QueueUrl": queue.url, "MaxNumberOfMessages": 10, "WaitTimeSeconds": 2}
    while messages := sqs.receive_message(**poll).get("Messages"):
        for message in messages:
            sqs.delete_message(QueueUrl=queue.url, ReceiptHandle=message["ReceiptHandle"])
            bodies.append(json.loads(message["Body"]))
    return bodies


def policy_of(statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


lab

# %% [markdown]
"""
## One switch

Every account has a **default bus** in each Region, and AWS's services send their events there. This one
already has a rule that sends all of the bucket's events to a queue.

**Predict:** the rule and the queue's policy are both right. Does the queue hear of this upload?
"""

# %%
lab.predict("rule-alone", "b")

# %%
given = lab.stage("switched-off")
upload(given.bucket, "photos/quay.jpg")

lab.wait(5)
lab.why("photos/quay.jpg")

# %%
lab.reveal("rule-alone")

# %% [markdown]
"""
No. A bucket sends nothing to the bus until you turn it on. The switch has no event types and no filter,
needs no permission, and sends no test event. On AWS it takes about five minutes to start working.

Turn it on. Then upload a photo with some **metadata** (named values that are stored with an object), tag
it, and delete it.
"""

# %%
s3.put_bucket_notification_configuration(
    Bucket=given.bucket.name, NotificationConfiguration={"EventBridgeConfiguration": {}}
)
lab.wait(minutes=5)

photo = {"Bucket": given.bucket.name, "Key": "photos/cup final.jpg"}
upload(given.bucket, photo["Key"], Metadata={"desk": "sport"})
s3.put_object_tagging(**photo, Tagging={"TagSet": [{"Key": "checked", "Value": "yes"}]})
s3.delete_object(**photo)

lab.wait(5)
heard = take(given.queue)
print([event["detail-type"] for event in heard])
created = next(event for event in heard if event["detail-type"] == "Object Created")
print(json.dumps(created, indent=2))

# %% [markdown]
"""
This is not the shape of the last lab. There are no `Records`, and one `Object Created` covers every way of
uploading, so a handler that moves from one to the other must change.

The key is not encoded here, and AWS's Powertools library does not decode it either. S3's guide does not
say, so on AWS, try a key with a space.
For the same reason, the checks do not fail a handler that decodes it.

## Patterns

A pattern has the shape of the event, with a **list** wherever the event has a value. Every field that
it names must match, and one item of a list is enough.

| In the list | Matches |
|:--|:--|
| `"Object Created"` | exactly that |
| `{"prefix": "video/"}`, `{"suffix": ".mp4"}` | a beginning, an end |
| `{"wildcard": "video/*.mp4"}` | both at once. A prefix and a suffix in one list would mean *either* |
| `{"numeric": [">", 1000]}` | a comparison |
| `{"anything-but": "PutObject"}`, `{"exists": False}` | a value left out, a field that is absent |

`test_event_pattern` tries a pattern on an event, with no rule needed.

**Predict:** which of these match the event above?
"""

# %%
lab.predict("four-patterns", "a")

# %%
results = []
for about_the_object in (
    {"key": [{"suffix": ".jpg"}], "size": [{"numeric": ["<", 5_000]}]},
    {"key": "photos/cup final.jpg"},
    {"key": {"suffix": [".jpg"]}},
    {"metadata": {"desk": ["sport"]}},
):
    pattern = json.dumps({"detail": {"object": about_the_object}})
    try:
        answer = events.test_event_pattern(EventPattern=pattern, Event=json.dumps(created))
        result = answer["Result"]
    except events.exceptions.InvalidEventPatternException:
        result = "refused"
    results.append(result)
    print(f"{result!s:8} {json.dumps(about_the_object)}")

# %%
lab.reveal("four-patterns", results)

# %% [markdown]
"""
Only the first. The second has no list, and is refused. The last two are worse, since they would save and
never fire. The third asks for a field *called* `suffix`.

The fourth asks for something that is not there: an event has the key and the size, and **never the
metadata or the tags**. To route by those, put them in the key, or have a function read them with
`head_object` or `get_object_tagging`.

## Matched is not delivered

It takes two calls to make a rule: `put_rule`, and `put_targets`.

**Predict:** this queue has no policy. S3 refused to save such a destination. Does EventBridge?
"""

# %%
lab.predict("closed-target", "c")

# %%
given = lab.stage("no-rules")
rule = lab.name("for-review")
pattern = {"source": ["aws.s3"], "detail-type": ["Object Created"]}
events.put_rule(Name=rule, EventPattern=json.dumps(pattern))
target = {"Id": "review", "Arn": given.queue.arn}
print("failed entries:", events.put_targets(Rule=rule, Targets=[target])["FailedEntryCount"])

upload(given.bucket, "photos/quay.jpg")
lab.wait(5)
lab.why("photos/quay.jpg")

# %%
lab.reveal("closed-target")

# %% [markdown]
"""
Like SNS, it finds out at delivery. It retries a target that is down or throttled, by default for 24
hours and up to 185 times, but never one that is denied or missing.

On AWS, the only signs are in the rule's metrics. If `MatchedEvents` has not moved, look at the switch and
the pattern. If `FailedInvocations` has, look at the target.

So give each target a **DLQ**: a standard queue whose policy admits EventBridge, as this one's does.
"""

# %%
events.put_targets(
    Rule=rule, Targets=[target | {"DeadLetterConfig": {"Arn": given.undelivered.arn}}]
)
upload(given.bucket, "photos/market.jpg")
lab.wait(5)

look = {"QueueUrl": given.undelivered.url, "WaitTimeSeconds": 5, "MessageAttributeNames": ["All"]}
[letter] = sqs.receive_message(**look)["Messages"]
{name: value["StringValue"] for name, value in letter["MessageAttributes"].items()}

# %% [markdown]
"""
As with a subscription's DLQ, this catches only failed *delivery*. A function is invoked asynchronously,
so its handler's errors still need an on-failure destination.

There are two ways to let a rule in:

| Target | Permission |
|:--|:--|
| a queue, a topic or a function | its own policy admits `events.amazonaws.com`; or a role |
| a **workflow**: a series of steps that the service Step Functions runs | a role, as the target's `RoleArn` |
| a Kinesis or Firehose **stream** (lab 11) | the same |

Such a role has two policies. One says what it may do, and is added with `iam.put_role_policy`. Its
**trust policy** says who may use it, and is given when you create it:

```python
service = {"Service": "events.amazonaws.com"}
trust = {"Effect": "Allow", "Principal": service, "Action": "sts:AssumeRole"}
iam.create_role(RoleName=lab.name(...), AssumeRolePolicyDocument=policy_of(trust))["Role"]["Arn"]
```

### Exercise: large files to a workflow

Start the `transcode` workflow for each file of **over 5,000,000 bytes** that is created under `video/` in
this bucket, and for nothing else. Its input must have the file's key in it. One run of a workflow is an **execution**, and the action is
`states:StartExecution`.

The bucket's switch is off, and its own rule for `takedowns` must go on working. If you put back what a
`get_…` call returned, first take out its `"ResponseMetadata"`.
"""

# %%
given = lab.stage("large-files")
given

# %%
# BEGIN SOLUTION
saved = s3.get_bucket_notification_configuration(Bucket=given.bucket.name)
del saved["ResponseMetadata"]
s3.put_bucket_notification_configuration(
    Bucket=given.bucket.name, NotificationConfiguration=saved | {"EventBridgeConfiguration": {}}
)

role, service = lab.name("start-transcode"), {"Service": "events.amazonaws.com"}
trust = {"Effect": "Allow", "Principal": service, "Action": "sts:AssumeRole"}
role_arn = iam.create_role(RoleName=role, AssumeRolePolicyDocument=policy_of(trust))["Role"]["Arn"]
may = {"Effect": "Allow", "Action": "states:StartExecution", "Resource": given.workflow_arn}
iam.put_role_policy(RoleName=role, PolicyName="start", PolicyDocument=policy_of(may))

pattern = {
    "source": ["aws.s3"],
    "detail-type": ["Object Created"],
    "detail": {
        "bucket": {"name": [given.bucket.name]},
        "object": {"key": [{"prefix": "video/"}], "size": [{"numeric": [">", 5_000_000]}]},
    },
}
rule = lab.name("large-videos")
events.put_rule(Name=rule, EventPattern=json.dumps(pattern))
target = {"Id": "transcode", "Arn": given.workflow_arn, "RoleArn": role_arn}
events.put_targets(Rule=rule, Targets=[target])
# END SOLUTION

lab.diagram()

# %%
lab.check("large-files")

# %% [markdown]
"""
Now upload a large video yourself. The event is the execution's input, and the workflow runs with no
function in between. This one has a single, empty step; [lab 18](18-workflows.ipynb) writes real ones.
"""

# %%
upload(given.bucket, "video/cup final.mp4", size=6_000_000)
lab.wait(5)
lab.why("video/cup final.mp4")

# %% [markdown]
"""
## Many rules, many targets

This bus has a rule for new photos, and a rule for everything. Add a third, that sends new objects to a
Kinesis stream, which is a log that many can read. Nobody has to touch the bucket, or anybody else's rule.

**Predict:** all three match a new photo. How many of their targets get it?
"""

# %%
lab.predict("overlapping-rules", "b")

# %%
given = lab.stage("with-stream")
rule = lab.name("new-objects")
pattern = {"source": ["aws.s3"], "detail-type": ["Object Created"]}
events.put_rule(Name=rule, EventPattern=json.dumps(pattern))
target = {
    "Id": "stats",
    "Arn": given.stream_arn,
    "RoleArn": given.role_arn,
    "KinesisParameters": {"PartitionKeyPath": "$.detail.object.key"},
}
events.put_targets(Rule=rule, Targets=[target])

upload(given.bucket, "photos/quay.jpg")
lab.wait(5)
lab.journey("photos/quay.jpg")

# %%
lab.reveal("overlapping-rules")

# %% [markdown]
"""
All of them. (In the queue and the stream, it now waits for a reader.) Rules may overlap, and each can
have five targets.

There are over twenty kinds of target, among them containers, batch jobs, HTTPS endpoints and other buses,
and one that a bucket refuses: the **FIFO queue**. Make one, and a rule for it.
"""

# %%
given = lab.stage("no-rules")
fifo = sqs.create_queue(QueueName=lab.name("ordered.fifo"), Attributes={"FifoQueue": "true"})
url = fifo["QueueUrl"]
rule = lab.name("in-order")
rule_arn = events.put_rule(Name=rule, EventPattern=json.dumps({"source": ["aws.s3"]}))["RuleArn"]
statement = {
    "Effect": "Allow",
    "Principal": {"Service": "events.amazonaws.com"},
    "Action": "sqs:SendMessage",
    "Resource": lab.arn(url),
    "Condition": {"ArnEquals": {"aws:SourceArn": rule_arn}},
}
sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": policy_of(statement)})
lab.diagram()

# %% [markdown]
"""
The queue admits the rule, and has only to be made its target. A FIFO queue wants two ids with each
message, as you saw in lab 02.

**Predict:** who supplies them?
"""

# %%
lab.predict("fifo-target", "c")

# %%
target = {"Id": "ordered", "Arn": lab.arn(url)}
try:
    events.put_targets(Rule=rule, Targets=[target])
except ClientError as error:
    print(error.response["Error"]["Message"])

events.put_targets(Rule=rule, Targets=[target | {"SqsParameters": {"MessageGroupId": "uploads"}}])
upload(given.bucket, "photos/quay.jpg")
lab.wait(5)
lab.why("photos/quay.jpg")

# %%
lab.reveal("fifo-target")

# %% [markdown]
"""
The target names the **group**, and is refused without one. But nothing supplies a **deduplication id**,
and that fails in silence, so the queue must have `ContentBasedDeduplication`.

The queue then keeps the order in which events *arrived*. Neither S3 nor EventBridge promises that this
is the order in which they happened, and either may repeat one. For that, you still have the sequencer.

### Exercise: everything to a FIFO audit queue

Send **every** event of this bucket, and of no other, to `audit.fifo`. If EventBridge cannot deliver one,
it must end up in `undelivered`. The switch is on, and neither queue has a policy or any other setting.
"""

# %%
given = lab.stage("audit-queue")
given

# %%
# BEGIN SOLUTION
rule = lab.name("audit")
pattern = {"source": ["aws.s3"], "detail": {"bucket": {"name": [given.bucket.name]}}}
rule_arn = events.put_rule(Name=rule, EventPattern=json.dumps(pattern))["RuleArn"]

for queue in (given.audit, given.undelivered):
    statement = {
        "Effect": "Allow",
        "Principal": {"Service": "events.amazonaws.com"},
        "Action": "sqs:SendMessage",
        "Resource": queue.arn,
        "Condition": {"ArnEquals": {"aws:SourceArn": rule_arn}},
    }
    sqs.set_queue_attributes(QueueUrl=queue.url, Attributes={"Policy": policy_of(statement)})
sqs.set_queue_attributes(QueueUrl=given.audit.url, Attributes={"ContentBasedDeduplication": "true"})

target = {
    "Id": "audit",
    "Arn": given.audit.arn,
    "SqsParameters": {"MessageGroupId": "uploads"},
    "DeadLetterConfig": {"Arn": given.undelivered.arn},
}
events.put_targets(Rule=rule, Targets=[target])
# END SOLUTION

lab.diagram()

# %%
lab.check("audit-queue")

# %% [markdown]
"""
## Archive and replay

No DLQ helps if a rule was wrong or switched off, or a handler returned without doing its job. An
**archive** keeps a bus's events, from the day that you create it, and a **replay** puts a span of them
on that bus again.

Here the rule for photos is disabled for an hour by mistake. The rule for everything, which feeds a
queue, works throughout.

**Predict:** after the replay, does the photo have a thumbnail? And what is in the queue?
"""

# %%
lab.predict("after-the-replay", "c")

# %%
given = lab.stage("two-rules")
archive = events.create_archive(
    ArchiveName=lab.name("uploads"), EventSourceArn=given.bus_arn, RetentionDays=30
)

events.disable_rule(Name=given.rule_name)
broken_at = lab.now
lab.wait(minutes=30)
upload(given.bucket, "photos/quay.jpg")
lab.wait(minutes=30)
events.enable_rule(Name=given.rule_name)

events.start_replay(
    ReplayName=lab.name("lost-hour"),
    EventSourceArn=archive["ArchiveArn"],
    EventStartTime=broken_at,
    EventEndTime=lab.now,
    Destination={"Arn": given.bus_arn},
)
lab.wait(minutes=5)

print("thumbnails:", s3.list_objects_v2(Bucket=given.thumbnails.name)["KeyCount"])
heard = take(given.queue)
[(event["detail"]["object"]["key"], event.get("replay-name")) for event in heard]

# %%
lab.reveal("after-the-replay", len(heard))

# %% [markdown]
"""
The photo has its thumbnail, and the queue, which had missed nothing, got it **twice**. A replay goes to
every rule on the bus, unless its `Destination` has `FilterArns`, a list of the rules that it is for.

A replay keeps only a rough order, and may repeat work that was done, so its consumers must be idempotent.
On AWS, give the latest events some minutes to reach the archive before you start.

### Exercise: replay after a fix

The thumbnailer has been moved to the bus with its old handler, and fails on every photo. There are three
things to do.

1. Fix the handler.
2. Create an archive. A bad deploy can go unnoticed for **up to a week**.
3. Write `replay`, for whoever is on call. It gets the names of the archive and of the rule, and the times
   when the bad deploy began and ended. It should repeat only that span, only for that rule, and work
   every time that it is needed.

Like a handler, `replay` is run on its own, so it cannot use `lab` or `given`. `events.describe_archive`
has the ARNs of the archive and of its bus, and `events.describe_rule` has the rule's. The two times are
text, which `start_replay` accepts.
"""

# %%
given = lab.stage("replay-after-fix")
given


# %%
def handler(event, context):
    import os

    import boto3
    import pictures

    s3 = boto3.client("s3")
    # Set `bucket` and `key`. The old handler looked in event["Records"][0]["s3"].
    # BEGIN SOLUTION
    bucket, key = event["detail"]["bucket"]["name"], event["detail"]["object"]["key"]
    # END SOLUTION
    photo = s3.get_object(Bucket=bucket, Key=key)["Body"].read()
    s3.put_object(Bucket=os.environ["THUMBNAILS"], Key=key, Body=pictures.shrink(photo))


lab.deploy(given.function.name, handler)

# %%
# Create the archive.
# BEGIN SOLUTION
events.create_archive(
    ArchiveName=lab.name("uploads"), EventSourceArn=given.bus_arn, RetentionDays=14
)
# END SOLUTION

lab.diagram()


# %%
def replay(events, archive_name, rule_name, broken_at, fixed_at):
    # BEGIN SOLUTION
    import uuid

    archive = events.describe_archive(ArchiveName=archive_name)
    rule_arn = events.describe_rule(Name=rule_name)["Arn"]
    events.start_replay(
        ReplayName=f"after-fix-{uuid.uuid4()}",
        EventSourceArn=archive["ArchiveArn"],
        EventStartTime=broken_at,
        EventEndTime=fixed_at,
        Destination={"Arn": archive["EventSourceArn"], "FilterArns": [rule_arn]},
    )
    # END SOLUTION


# %%
lab.check("replay-after-fix", replay)

# %% [markdown]
"""
## The loop again

In the last lab, a thumbnailer wrote `small/<key>` into its own bucket, and Lambda stopped it after 16
runs. This is the same mistake, with a rule on the bus as the trigger.

**Predict:** how many runs does one photo cause in a minute?
"""

# %%
lab.predict("loop-on-a-bus", "c")

# %%
given = lab.stage("looping")
upload(given.bucket, "photos/quay.jpg")

lab.wait(minutes=1)
lab.invocations()

# %%
lab.reveal("loop-on-a-bus")

# %% [markdown]
"""
Over a hundred, and it has not stopped. Lambda's loop detection does not reach across a bus. So keep a
function's output out of its rule's pattern, and put an alarm on its `Invocations` metric.

## Which one?

| | The bucket's own rules | EventBridge |
|:--|:--|:--|
| Sends to | a standard queue, a standard topic or a function | over twenty kinds of target |
| Filters on | event type, prefix, suffix | any field of the event, size included |
| One event to several consumers | only through a topic | as many rules as match |
| A missing permission shows | when you save | at delivery, in a metric or a DLQ |
| Undelivered and past events | no DLQ, no replay | a DLQ for each target; archive and replay |
| A function that triggers itself | is stopped near 16 | is not stopped |

For one consumer and a simple filter, the bucket's own rule is less to build. Beyond that, use the bus.
A bucket can do both at once.

## On your own

### Exercise: dashcams, from a goal

A taxi fleet's cameras upload to a new bucket, under `cars/<car>/trip/` or, after an impact, `cars/<car>/crash/`.
A **crash clip** is an `.mp4` anywhere under a car's `crash` folder. A faulty camera sometimes uploads an empty file.
No `trip` folder holds a `crash` folder, so a key such as `cars/12/trip/crash/1.mp4` is never tried.

- Each new crash clip that is not empty must start the workflow.
- While Step Functions is down, a clip's event must be in a queue of your own within 10 minutes, for somebody to see.
- The queue `legal` must hear of the deletion of any file under a car's `crash` folder, and of nothing else.

Write no function. One thing is not shown above: a target's `"RetryPolicy"` has a `"MaximumEventAgeInSeconds"`, from
60 to 86,400, and a `"MaximumRetryAttempts"`.
"""

# %%
given = lab.stage("dashcams")
given

# %%
# BEGIN SOLUTION
s3.put_bucket_notification_configuration(
    Bucket=given.bucket.name, NotificationConfiguration={"EventBridgeConfiguration": {}}
)
eventbridge = {"Effect": "Allow", "Principal": {"Service": "events.amazonaws.com"}}
role = iam.create_role(
    RoleName=lab.name("start-transcoding"),
    AssumeRolePolicyDocument=policy_of(eventbridge | {"Action": "sts:AssumeRole"}),
)["Role"]
may_start = {"Effect": "Allow", "Action": "states:StartExecution", "Resource": given.workflow_arn}
iam.put_role_policy(
    RoleName=role["RoleName"], PolicyName="start", PolicyDocument=policy_of(may_start)
)
net_url = sqs.create_queue(QueueName=lab.name("not-transcoded"))["QueueUrl"]

clips = {"key": [{"wildcard": "cars/*/crash/*.mp4"}], "size": [{"numeric": [">", 0]}]}
workflow = {
    "Arn": given.workflow_arn,
    "RoleArn": role["Arn"],
    "DeadLetterConfig": {"Arn": lab.arn(net_url)},
    "RetryPolicy": {"MaximumEventAgeInSeconds": 300},
}
evidence = {"key": [{"wildcard": "cars/*/crash/*"}]}
for name, kind, objects, target, url in (
    ("crash-clips", "Object Created", clips, workflow, net_url),
    ("evidence-gone", "Object Deleted", evidence, {"Arn": given.legal.arn}, given.legal.url),
):
    detail = {"bucket": {"name": [given.bucket.name]}, "object": objects}
    pattern = {"source": ["aws.s3"], "detail-type": [kind], "detail": detail}
    rule_arn = events.put_rule(Name=lab.name(name), EventPattern=json.dumps(pattern))["RuleArn"]
    events.put_targets(Rule=lab.name(name), Targets=[{"Id": "only"} | target])
    may_send = eventbridge | {
        "Action": "sqs:SendMessage",
        "Resource": lab.arn(url),
        "Condition": {"ArnEquals": {"aws:SourceArn": rule_arn}},
    }
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": policy_of(may_send)})
# END SOLUTION

# %%
lab.check("dashcams")

# %% [markdown]
"""
## Takeaways

- **One switch** sends all of a bucket's events to the default bus. It is part of the notification
  configuration, so a put can wipe it, or wipe the rules beside it.
- A pattern can test the **key and the size**, never metadata or tags. Name the bucket and the
  `detail-type` too. A wrong pattern is silent, so try it with `test_event_pattern`.
- Each target needs a **permission**, by policy or role, and deserves a **DLQ**.
- A FIFO target needs a **group id**, and **content-based deduplication** on the queue.
- Create the **archive before** you need it, and replay to the one rule that missed out.

| When an exam question says | Think of |
|:--|:--|
| filter S3 events by object size, or "advanced filtering" | EventBridge. If it says "metadata", it can only mean the fields of the event, such as size |
| an upload must start a Step Functions workflow, with the least code | an EventBridge rule |
| S3 events to a FIFO queue or a Kinesis stream | EventBridge |
| process past events again, after a bug is fixed | archive and replay |
| the simplest way to run one function on upload | the bucket's own notification |

## Questions
"""

# %%
lab.answer("route-by-metadata", "b, d")

# %%
lab.answer("empty-target-dlq", "c")

# %%
lab.answer("native-or-bus", "a")

# %% [markdown]
"""
## Your progress

Next: [10 · CloudTrail](10-cloudtrail.ipynb).
"""

# %%
lab.progress()
