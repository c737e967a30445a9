# %% [markdown]
"""
# 01 · SQS to Lambda

A mobile wallet puts each payment on a queue, and a function records it in the ledger. By the end of
this lab you will be able to:

- connect a queue to a function, and choose its batch size and window;
- catch a poison pill without dead-lettering good messages, or recording them twice;
- set the two timeouts, and limit concurrency without losing work.

```mermaid
flowchart LR
    app([wallet app]) --> queue[(payments)]
    queue -- receive --> pollers[Lambda's pollers]
    pollers -- invoke, and wait --> fn[record-payment]
    pollers -. delete on success .-> queue
    fn --> ledger([ledger])
    queue -- too many receives --> dlq[(payments-dlq)]
```
"""

# %%
import json
from collections import Counter

import boto3

import labsupport

lab = labsupport.start("01-sqs-lambda")
sqs, lambda_ = boto3.client("sqs"), boto3.client("lambda")


def pay(queue, number, amount=500):
    body = json.dumps({"id": f"pay-{number}", "amount": amount})
    sqs.send_message(QueueUrl=queue.url, MessageBody=body)


lab

# %% [markdown]
"""
## Who calls the function?

Not the queue: SQS never pushes. An **event source mapping** tells Lambda to run pollers for you, and
each of them goes round this loop:

1. **Receive** a batch. Its messages are now **in flight**: still in the queue, but hidden.
2. **Invoke** your function *synchronously*, waiting for the result.
3. If it returned, **delete** the batch. If it raised or timed out, *do nothing*.

There is no step that says "retry". A failed batch comes back because its visibility timeout ends.

Here is a handler that shows what it was given, and then calls the ledger. The `ledger` module comes
with the lab.
"""

# %%
given = lab.stage("unconnected")


def handler(event, context):
    import json

    import ledger

    print("a batch of", len(event["Records"]))
    for record in event["Records"]:
        print(record["body"], "receive", record["attributes"]["ApproximateReceiveCount"])
        ledger.record(json.loads(record["body"]))


lab.deploy(given.function.name, handler)
lambda_.create_event_source_mapping(
    EventSourceArn=given.queue.arn, FunctionName=given.function.name
)

for number in (1, 2, 3):
    pay(given.queue, number)
lab.wait(5)
lab.logs(given.function.name)

# %% [markdown]
"""
Three payments were waiting, so they came as one batch. A batch leaves as soon as any of these is true:

| It leaves when | Setting | Default | Limit |
|:--|:--|--:|--:|
| it is full | `BatchSize` | 10 | 10,000; above 10 needs a window |
| its window ends | `MaximumBatchingWindowInSeconds` | 0 | 300 |
| the event reaches 6 MB | | | |

`BatchSize` is a ceiling, not a promise. With no window, a poller takes whatever is there and goes. (On AWS, a
very quiet queue may wait up to 20 seconds, even with a shorter window. Here the window is always kept, so
leave that out of your sums.)

### Exercise: batch the payments

Payments will trickle in, and every invocation costs money. Connect the queue to the function, with a
batch size and a window that keep within the limits below.

Both settings are arguments of `create_event_source_mapping`. A second call is refused, so to try other
values, run the staging cell again first.
"""

# %%
given = lab.stage("mapping")
given

# %%
# BEGIN SOLUTION
lambda_.create_event_source_mapping(
    EventSourceArn=given.queue.arn,
    FunctionName=given.function.name,
    BatchSize=50,
    MaximumBatchingWindowInSeconds=10,
)
# END SOLUTION

lab.diagram()

# %%
lab.check("mapping")

# %% [markdown]
"""
## Order is best effort

The default kind of queue, a **standard queue**, is spread over many servers. Now and then it hands
messages over out of order, or hands one over twice. The local cloud does that only when you ask, so ask.
"""

# %%
given = lab.stage("batches-of-ten")
lab.inject(duplicates=0.2, reordering=0.3)

for number in range(1, 9):
    pay(given.queue, number)
lab.wait(30)
given.ledger.accepted()

# %% [markdown]
"""
Nothing failed, and the ledger still has a repeat, and payments out of order. On AWS both are far rarer
than this, but a handler must survive them. Order is the subject of lab 02, and repeats of lab 06.

## A poison pill

The ledger rejects any amount that is not a whole number. This queue has a visibility timeout of
3 minutes, batches of one, and otherwise AWS's defaults.

**Predict:** how many times will `pay-2` be tried?
"""

# %%
lab.predict("poison-tries", "d")

# %%
given = lab.stage("no-safety-net")
pay(given.queue, 1)
pay(given.queue, 2, amount="twelve")
pay(given.queue, 3)

lab.wait(days=5)
lab.timeline()

# %%
lab.reveal("poison-tries")

# %% [markdown]
"""
The others flowed past it. But `pay-2` came back every 3 minutes for the queue's whole **retention
period** of four days, and you paid for every attempt. Then SQS deleted it, and told nobody.

A function has a dead-letter queue setting, which looks like the cure. The first call below makes a queue,
the second lets the function send to it, and the third turns the setting on. (Lab 03 explains the role and
the policy in the second.)

**Predict:** where is `pay-2` an hour later?
"""

# %%
lab.predict("function-dlq", "b")

# %%
given = lab.stage("no-safety-net")
dlq_arn = lab.arn(sqs.create_queue(QueueName=lab.name("function-dlq"))["QueueUrl"])

may_send = {"Effect": "Allow", "Action": "sqs:SendMessage", "Resource": dlq_arn}
boto3.client("iam").put_role_policy(
    RoleName=given.function.role_name,
    PolicyName="send-dead-letters",
    PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [may_send]}),
)
lambda_.update_function_configuration(
    FunctionName=given.function.name, DeadLetterConfig={"TargetArn": dlq_arn}
)

pay(given.queue, 2, amount="twelve")
lab.wait(hours=1)
lab.timeline()

# %%
lab.reveal("function-dlq")

# %% [markdown]
"""
It is still going round. That setting serves *asynchronous* invocations, where the caller does not wait
and Lambda does the retrying (lab 03). Pollers do wait. **The queue retries, so the queue needs the DLQ.**

## The redrive policy

SQS keeps a **receive count** for each message. A **redrive policy** says: after `maxReceiveCount`
receives, move it to this other queue. The policy is an attribute of the source queue, written as JSON
in a string:

```python
policy = {"deadLetterTargetArn": ..., "maxReceiveCount": ...}
sqs.set_queue_attributes(QueueUrl=..., Attributes={"RedrivePolicy": json.dumps(policy)})
```

SQS cannot see *why* a message came back, so the count is a bet. Too low, and a short outage
dead-letters good payments. Too high, and poison loops for hours. The last try comes (count − 1) visibility
timeouts after the first, so that is the longest outage that a payment survives. AWS advises at least 5.

### Exercise: catch the poison, spare the rest

This queue's visibility timeout is **1 minute**. Give it a dead-letter queue, so that good payments
survive an outage of the ledger, and a poison pill is soon out of the way.

A DLQ is an ordinary queue, which you create. `lab.arn(url)` gives its ARN.
"""

# %%
given = lab.stage("redrive-policy")
given

# %%
# BEGIN SOLUTION
dlq_url = sqs.create_queue(QueueName=lab.name("payments-dlq"))["QueueUrl"]
policy = {"deadLetterTargetArn": lab.arn(dlq_url), "maxReceiveCount": 8}
sqs.set_queue_attributes(QueueUrl=given.queue.url, Attributes={"RedrivePolicy": json.dumps(policy)})
# END SOLUTION

lab.diagram()

# %%
result = lab.check("redrive-policy")
result

# %% [markdown]
"""
Pass or fail, a result can show you its drill.
"""

# %%
result.timeline()

# %% [markdown]
"""
## One exception, ten messages

So far the poison travelled alone. Now it shares a batch with nine good payments, and the queue allows
3 receives.

**Predict:** what will be in the ledger, and what in the dead-letter queue?
"""

# %%
lab.predict("one-exception", "c")

# %%
given = lab.stage("batches-of-ten")
for number in range(1, 11):
    pay(given.queue, number, amount="twelve" if number == 7 else 500)

lab.wait(minutes=4)
lab.timeline()

# %%
Counter(given.ledger.accepted())

# %%
lab.reveal("one-exception")

# %% [markdown]
"""
Six customers were charged three times, three were never charged, and all ten payments were
dead-lettered. The poller knows only that *the invocation* failed. (AWS may mix the batches differently
on each retry, which spreads the damage but does not stop it.)

A **partial batch response** tells it more. It has two halves:

1. the mapping opts in, with `FunctionResponseTypes=["ReportBatchItemFailures"]`;
2. the handler *returns* the failures, in place of raising:

```python
{"batchItemFailures": [{"itemIdentifier": record["messageId"]}]}
```

| The handler | Lambda deletes |
|:--|:--|
| lists some messages | all of the others |
| returns an empty list, or nothing | the whole batch |
| raises, or lists an id that is empty or not in the batch | nothing |
| lists some messages, **but the mapping has not opted in** | **the whole batch, failures included** |

### Exercise: fail one message, not ten

Change the mapping and the handler, so that each good payment is recorded once and only the poison is
dead-lettered. `ledger.record(payment)` raises `ledger.LedgerError` when it fails.

To change a mapping, call `lambda_.update_event_source_mapping` with `UUID=given.mapping_uuid` and the
settings that should change.
"""

# %%
given = lab.stage("partial-batch")
given

# %%
# First, the mapping.
# BEGIN SOLUTION
lambda_.update_event_source_mapping(
    UUID=given.mapping_uuid, FunctionResponseTypes=["ReportBatchItemFailures"]
)
# END SOLUTION


def handler(event, context):
    import json

    import ledger

    # BEGIN SOLUTION
    failures = []
    for record in event["Records"]:
        try:
            ledger.record(json.loads(record["body"]))
        except ledger.LedgerError as error:
            print("failed:", error)
            failures.append({"itemIdentifier": record["messageId"]})
    return {"batchItemFailures": failures}
    # END SOLUTION


lab.deploy(given.function.name, handler)

# %%
result = lab.check("partial-batch")
result

# %%
result.timeline()

# %% [markdown]
"""
## Two clocks

The function's **timeout** is how long a run may last. The queue's **visibility timeout** is how long
its messages stay hidden. If the second ends first, another poller takes a message that is still being
worked on.

Lambda guards against that. This queue hides messages for 30 seconds; try to connect a function that
may run for 60.
"""

# %%
given = lab.stage("slow-ledger")
slow = lab.deploy(lab.name("slow-function"), "def handler(event, context): pass", timeout=60)

try:
    lambda_.create_event_source_mapping(EventSourceArn=given.queue.arn, FunctionName=slow.name)
except lambda_.exceptions.InvalidParameterValueException as error:
    print(error.response["Error"]["Message"])

# %% [markdown]
"""
But Lambda looks only when the *mapping* is created or updated. Suppose that the ledger now takes
40 seconds, and somebody raises the timeout of the function that is already connected.

**Predict:** nothing will fail. How many times is the payment recorded?
"""

# %%
lab.predict("raised-timeout", "b")

# %%
lambda_.update_function_configuration(FunctionName=given.function.name, Timeout=60)
pay(given.queue, 1)

lab.wait(minutes=2)
print("ledger:", given.ledger.accepted())
lab.timeline()

# %%
lab.reveal("raised-timeout")

# %% [markdown]
"""
Two copies ran at once, and both succeeded. There is no error in any log.

So keep the rule and the advice apart:

- **The rule:** visibility timeout ≥ function timeout, or Lambda refuses the mapping.
- **AWS's advice:** visibility timeout ≥ **6 × function timeout + batching window**. A message is
  already hidden while its batch gathers, and while Lambda retries an invocation that it has
  **throttled**: refused, because too many were running at once.

### Exercise: set both clocks

The ledger takes **4 seconds** for each payment. The mapping has batches of **10** and a window of
**5 seconds**. Both timeouts are at their defaults, 3 and 30 seconds.

Let a full batch finish, and follow AWS's advice. You may change the batch size or the window too, and the
advice then goes by yours. The queue's attribute is `VisibilityTimeout`, and like all of them it takes a string.

The payment that fails in this check is alone in its batch, so you need not report failures one by one.
"""

# %%
given = lab.stage("timeouts")
given

# %%
# BEGIN SOLUTION
timeout = 60  # a full batch takes 40 seconds
lambda_.update_function_configuration(FunctionName=given.function.name, Timeout=timeout)
sqs.set_queue_attributes(
    QueueUrl=given.queue.url, Attributes={"VisibilityTimeout": str(6 * timeout + 5)}
)
# END SOLUTION

lab.diagram()

# %%
lab.check("timeouts")

# %% [markdown]
"""
## Throttling spends receives

A function's **concurrency** is how many copies of it are running at once. Faced with a backlog, a mapping
starts 5 and adds up to 300 more a minute, to a limit of 1,250. The ledger would not enjoy that.

The obvious brake is the function's **reserved concurrency**. Lambda throttles any invocation beyond it. Set
it to 1. This queue allows 2 receives.

**Predict:** every one of these payments is valid. How many are dead-lettered?
"""

# %%
lab.predict("throttled-burst", "b")

# %%
given = lab.stage("burst")
lambda_.put_function_concurrency(FunctionName=given.function.name, ReservedConcurrentExecutions=1)

for number in range(1, 31):
    pay(given.queue, number)
lab.wait(minutes=5)
lab.depth()

# %%
dead_letter = sqs.receive_message(QueueUrl=given.dlq.url, WaitTimeSeconds=5)["Messages"][0]
lab.why(dead_letter)

# %%
lab.reveal("throttled-burst")

# %% [markdown]
"""
The handler never saw that payment. Pollers do not know about reserved concurrency: they receive,
are throttled, and try again until the visibility timeout ends. To SQS, that is one more receive
with no delete. (How many messages suffer depends on timing, so the number on AWS will differ.)

The right brake is on the pollers. A mapping's **maximum concurrency**, from 2 to 1,000, limits how many
batches they take at once, and the rest stay in the queue untouched. If the function has reserved
concurrency too, keep that at least as high. The mapping's setting is
`ScalingConfig={"MaximumConcurrency": ...}`.

### Exercise: protect the ledger

The ledger takes a second over each payment, and can take **4 calls at once**. Keep within that through a burst.
"""

# %%
given = lab.stage("concurrency-cap")
given

# %%
# BEGIN SOLUTION
lambda_.update_event_source_mapping(
    UUID=given.mapping_uuid, ScalingConfig={"MaximumConcurrency": 4}
)
# END SOLUTION

lab.diagram()

# %%
lab.check("concurrency-cap")

# %% [markdown]
"""
## Takeaways

- Pollers receive, invoke synchronously, and delete on success. **The visibility timeout is the retry.**
- With no redrive policy, poison loops until retention ends, and is then deleted. The DLQ goes on the
  **queue**.
- One exception fails the whole batch. A partial batch response needs the setting *and* the handler.
- Visibility below the function's timeout is refused when you connect them, but not when you change
  them later. Aim for 6 × timeout + window.
- Throttles spend receives. Limit concurrency on the mapping.

| When an exam question says | Think of |
|:--|:--|
| messages are processed more than once | visibility timeout too short |
| messages that succeeded are retried with one that failed | `ReportBatchItemFailures` |
| isolate failing messages for analysis | a DLQ on the queue, `maxReceiveCount` |
| fewer invocations, lower cost | batch size and batching window |
| do not overwhelm the database | maximum concurrency on the mapping; older questions say reserved concurrency |

## Questions

Answer with a number, a letter such as `"a"`, or two such as `"a, b"`.
"""

# %%
lab.answer("count-the-repeats", 12)

# %%
lab.answer("empty-dlq", "b")

# %%
lab.answer("healthy-dead-letters", "a, d")

# %% [markdown]
"""
## Your progress

Next: [02 · FIFO to Lambda](02-fifo-lambda.ipynb).
"""

# %%
lab.progress()
