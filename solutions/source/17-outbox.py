# %% [markdown]
"""
# 17 · The outbox

Most services do two things with a request: they save it, and they tell others. A crash between the two
leaves an order that nobody ships, or a parcel for an order that does not exist. By the end of this lab
you will be able to:

- say why neither "save, then publish" nor "publish, then save" is safe;
- publish from a table's own stream of changes, expiries included;
- keep a consumer right when those events come twice, or late;
- commit a change and its event in one transaction.

```mermaid
flowchart LR
    app([app]) --> checkout
    checkout -- one transaction --> orders[(orders)] & outbox[(outbox)]
    outbox -- stream --> relay --> topic{{order-events}} --> queue[(shipping)]
```

It builds on lab 06's conditional writes, and on lab 16's mappings.
"""

# %%
import json

import boto3

import labsupport

lab = labsupport.start("17-outbox")
dynamodb, lambda_, sqs = boto3.client("dynamodb"), boto3.client("lambda"), boto3.client("sqs")


def table_of(given_table):
    return boto3.resource("dynamodb").Table(given_table.name)


def events_in(queue):
    answer = sqs.receive_message(QueueUrl=queue.url, MaxNumberOfMessages=10)
    return [json.loads(message["Body"]) for message in answer.get("Messages", [])]


def records_in(stream_arn):
    streams, found = boto3.client("dynamodbstreams"), []
    for shard in streams.describe_stream(StreamArn=stream_arn)["StreamDescription"]["Shards"]:
        start = streams.get_shard_iterator(
            StreamArn=stream_arn, ShardId=shard["ShardId"], ShardIteratorType="TRIM_HORIZON"
        )
        found += streams.get_records(ShardIterator=start["ShardIterator"])["Records"]
    return found


lab

# %% [markdown]
"""
## Two writes, one crash

The app calls `checkout` and waits for its answer. The function saves the order, and publishes an event
to a topic, from which the `shipping` queue is fed.

**Predict:** the run is killed between the two. The customer sees an error, and closes the app. What is
there ten minutes later?
"""

# %%
lab.predict("write-then-crash", "b")

# %%
given = lab.stage("two-writes")


def save_then_publish(order, context):
    import json
    import os

    import boto3

    boto3.resource("dynamodb").Table(os.environ["TABLE"]).put_item(Item=order)
    boto3.client("sns").publish(TopicArn=os.environ["TOPIC"], Message=json.dumps(order))


lab.deploy(given.function.name, save_then_publish)
lab.crash(before=given.topic)
lambda_.invoke(FunctionName=given.function.name, Payload=json.dumps({"id": "order-1"}))

lab.wait(minutes=10)
print("orders:", table_of(given.table).scan()["Items"])
print("events:", events_in(given.queue))
lab.steps("order-1")

# %%
lab.reveal("write-then-crash")

# %% [markdown]
"""
The order is in the books, and will never be shipped. In lab 06 a queue brought the message back. Here
nothing does: Lambda does not retry a synchronous call, and nothing anywhere says that an event is owed.

So swap the two lines. **Predict:** what does a crash between them leave now?
"""

# %%
lab.predict("publish-then-crash", "c")

# %%
given = lab.stage("two-writes")


def publish_then_save(order, context):
    import json
    import os

    import boto3

    boto3.client("sns").publish(TopicArn=os.environ["TOPIC"], Message=json.dumps(order))
    boto3.resource("dynamodb").Table(os.environ["TABLE"]).put_item(Item=order)


lab.deploy(given.function.name, publish_then_save)
lab.crash(after=given.topic)
lambda_.invoke(FunctionName=given.function.name, Payload=json.dumps({"id": "order-1"}))

lab.wait(minutes=10)
print("orders:", table_of(given.table).scan()["Items"])
print("events:", events_in(given.queue))
lab.steps("order-1")

# %%
lab.reveal("publish-then-crash")

# %% [markdown]
"""
Now a parcel leaves for an order that nobody has. This is the **dual write** problem: no transaction covers
both a table and a topic, and a run that is killed reaches no `except` in which to undo its first half.

## Let the table tell

The way out is to write **once**, and have the event follow from the write. A table can have a **stream**,
in which DynamoDB itself records every change that it commits. This is **change data capture**.

**Predict:** an order is put, put again unchanged, put with a new status, and deleted. How many records
does the stream get?
"""

# %%
lab.predict("four-writes", "b")

# %%
given = lab.stage("streamed")
stream_arn = dynamodb.update_table(
    TableName=given.table.name,
    StreamSpecification={"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"},
)["TableDescription"]["LatestStreamArn"]

orders = table_of(given.table)
orders.put_item(Item={"id": "order-1", "status": "placed", "version": 1})
orders.put_item(Item={"id": "order-1", "status": "placed", "version": 1})
orders.put_item(Item={"id": "order-1", "status": "paid", "version": 2})
orders.delete_item(Key={"id": "order-1"})

for record in records_in(stream_arn):
    print(record["eventName"])
    print("  old:", record["dynamodb"].get("OldImage"))
    print("  new:", record["dynamodb"].get("NewImage"))

# %%
lab.reveal("four-writes")

# %% [markdown]
"""
A write that changes nothing leaves **no record**. So saving an order again will not send its event again.

An **image** is the item before or after the change, in DynamoDB's typed form: `{"S": ...}` is a string, and
`{"N": ...}` is a number, written as text. Every record has the item's `Keys`. The stream's **view type** says
what else:

| `StreamViewType` | `INSERT` has | `MODIFY` has | `REMOVE` has |
|:--|:--|:--|:--|
| `KEYS_ONLY` | | | |
| `NEW_IMAGE` | `NewImage` | `NewImage` | |
| `OLD_IMAGE` | | `OldImage` | `OldImage` |
| `NEW_AND_OLD_IMAGES` | `NewImage` | both | `OldImage` |

A record stays for **24 hours**. One item's records are in order, but on AWS those of different items may
be in different shards, and so in any order.

Lambda reads a table's stream as it reads Kinesis. A function that publishes what it is given is a **relay**:

```python
lambda_.create_event_source_mapping(
    EventSourceArn=stream_arn, FunctionName=given.function.name, StartingPosition="TRIM_HORIZON"
)
```

Its `event["Records"]` are records like those above, but with any binary attribute as Base64 text, on which boto3's
`TypeDeserializer` raises. If it fails, Lambda gives it the same records again,
by default until they expire, and nothing behind them in the shard moves. Start at `TRIM_HORIZON`: a new
mapping takes a while to begin, and `LATEST` can miss what is written meanwhile.

### Exercise: relay each change

The shop now only writes to `orders`. Each write gives the order a higher `version`, a whole number. For every
version, publish JSON such as `{"id": "order-7", "status": "paid", "version": 2}` to the topic, with `version` as a
number. More fields do no harm. Old orders are deleted, and that needs no event. A deleted order's `id`
is never used again.

The table has no stream yet. The relay's role may already read one and publish, and its variable `TOPIC` has
the topic's ARN.

Throughout this lab, an event counts if it is published within half an hour. If you use `publish_batch`, the
check also fails single entries: the call then returns as usual, and lists them under `Failed`.
"""

# %%
given = lab.stage("relay-changes")
given


# %%
def handler(event, context):
    import json
    import os

    import boto3

    sns = boto3.client("sns")
    # BEGIN SOLUTION
    for record in event["Records"]:
        if record["eventName"] == "REMOVE":
            continue
        image = record["dynamodb"]["NewImage"]
        change = {
            "id": image["id"]["S"],
            "status": image["status"]["S"],
            "version": int(image["version"]["N"]),
        }
        sns.publish(TopicArn=os.environ["TOPIC"], Message=json.dumps(change))
    # END SOLUTION


lab.deploy(given.function.name, handler)

# %%
# Give the table a stream, and map it to the relay.
# BEGIN SOLUTION
stream_arn = dynamodb.update_table(
    TableName=given.table.name,
    StreamSpecification={"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"},
)["TableDescription"]["LatestStreamArn"]
lambda_.create_event_source_mapping(
    EventSourceArn=stream_arn, FunctionName=given.function.name, StartingPosition="TRIM_HORIZON"
)
# END SOLUTION
lab.diagram()

# %%
lab.check("relay-changes")

# %% [markdown]
"""
## The relay repeats

Each change is in the stream exactly once. But the relay has two steps of its own: it publishes, and then
Lambda moves its checkpoint.

**Predict:** a relay is given three orders in one batch, and is killed just after it has published the
first. Which events reach the topic?
"""

# %%
lab.predict("relay-killed", "c")

# %%
given = lab.stage("relayed")
lab.crash(after=given.topic)
for name in ("order-1", "order-2", "order-3"):
    table_of(given.table).put_item(Item={"id": name})

lab.wait(minutes=1)
print("events:", sorted(event["id"] for event in events_in(given.queue)))
lab.steps("order-1")

# %%
lab.reveal("relay-killed")

# %% [markdown]
"""
The gap has not gone. It has moved to where a crash makes a **repeat** and not a loss, and a repeat is
something that a consumer can deal with. One that charges or sends mail still needs lab 06, keyed on what
is the same in every copy: the order's id with its version, and never the message id.

The stream's order is lost on the way too. Here a consumer copies each event's status to the table behind
the customer's tracking page.

**Predict:** its run for `paid` is killed before it writes. Ten seconds later, `shipped` is sent. What does
the page say in the end?
"""

# %%
lab.predict("overtaken", "a")

# %%
given = lab.stage("tracked")
lab.crash(before=given.table)
for version, status in (2, "paid"), (3, "shipped"):
    change = {"id": "order-1", "status": status, "version": version}
    sqs.send_message(QueueUrl=given.queue.url, MessageBody=json.dumps(change))
    lab.wait(10)

lab.wait(minutes=2)
print("the page says:", table_of(given.table).get_item(Key={"id": "order-1"})["Item"]["status"])
lab.timeline()

# %%
lab.reveal("overtaken")

# %% [markdown]
"""
The upper row is `paid`, and the lower is `shipped`. The retry brought old news, and it replaced the new.
Remembering which events have been seen would not help, since this one never had been. A FIFO topic and
queue, grouped by order, would keep the order, at lab 02's price. But each event says how new it is, and
that is enough.

A timestamp would not do in place of the version: two changes can share one, and two writers' clocks differ.

### Exercise: the newest version wins

Each message's body is an event, such as `{"id": "order-7", "status": "paid", "version": 2}`. Keep one item
for each order, under the order's `id`, in the table that the variable `TABLE` names. The item must end with
the `status` of the event that has the highest `version`, and that `version` as a number.

Versions are whole numbers from 1 to 999,999, and no order is deleted. The first event that you get may have
any version, and numbers may be skipped. A status can go back or come again, as when a packed order is put on
hold and then released. The mapping takes partial batch responses, if you care to give one.
"""

# %%
given = lab.stage("newest-wins")
given


# %%
def handler(event, context):
    import json
    import os

    import boto3

    table = boto3.resource("dynamodb").Table(os.environ["TABLE"])
    # BEGIN SOLUTION
    for record in event["Records"]:
        change = json.loads(record["body"])
        try:
            table.put_item(
                Item=change,
                ConditionExpression="attribute_not_exists(id) OR version < :new",
                ExpressionAttributeValues={":new": change["version"]},
            )
        except table.meta.client.exceptions.ConditionalCheckFailedException:
            continue  # a repeat, or old news
    # END SOLUTION


lab.deploy(given.function.name, handler)

# %%
lab.check("newest-wins")

# %% [markdown]
"""
This works because each event carries the whole state, so the newest makes the others needless. An event
that says "add 5" cannot be skipped, and needs a transaction, as lab 06's top-ups did.

## Expiry as an event

A shopping cart has a TTL, which moves on whenever the customer comes back. So a cart that expires has been
abandoned, and marketing would like to hear of it.

**Predict:** this table's stream has new images. What does it get when TTL deletes the cart?
"""

# %%
lab.predict("expiry-record", "b")

# %%
given = lab.stage("expiring")
carts, hours = table_of(given.table), 0
carts.put_item(Item={"id": "cart-1", "total": 2500, "forget_at": int(lab.now.timestamp())})

while "Item" in carts.get_item(Key={"id": "cart-1"}):
    lab.wait(hours=1)
    hours += 1

record = records_in(given.stream_arn)[-1]
print(f"{record['eventName']}, {hours} hours late, by {record['userIdentity']}")
print("keys:", record["dynamodb"]["Keys"], " old:", record["dynamodb"].get("OldImage"))

# %%
lab.reveal("expiry-record")

# %% [markdown]
"""
An expiry is a `REMOVE` like any other, but for its `userIdentity`, which a deletion by your own code does
not have. In a function's event the names begin in lower case:
`{"type": "Service", "principalId": "dynamodb.amazonaws.com"}`.

It may come days late, so it suits a reminder or an archive. For a deadline, use lab 18's schedules.

### Exercise: expiry as an event

For each cart that TTL deletes, publish what it last held, as in
`{"id": "cart-7", "customer": "c-17", "total": 2500}`, with `total` as a number. More fields do no harm.
Every cart has all three, and `total` is a whole number of cents. An empty cart has a `total` of 0, and gets
its event too.

Checkout deletes a cart when it is bought, and that is no abandonment. Until TTL gets round to a cart, it
can still be bought or kept.

The table has the stream that you have just seen, and nothing else needs it. A view type cannot be edited:
disable the stream, and enable another, which has a new ARN. (On AWS, wait for the table to be `ACTIVE` in
between.)
"""

# %%
given = lab.stage("abandoned-carts")
given


# %%
def handler(event, context):
    import json
    import os

    import boto3

    sns = boto3.client("sns")
    # BEGIN SOLUTION
    for record in event["Records"]:
        if record.get("userIdentity", {}).get("principalId") == "dynamodb.amazonaws.com":
            image = record["dynamodb"]["OldImage"]
            cart = {
                "id": image["id"]["S"],
                "customer": image["customer"]["S"],
                "total": int(image["total"]["N"]),
            }
            sns.publish(TopicArn=os.environ["TOPIC"], Message=json.dumps(cart))
    # END SOLUTION


lab.deploy(given.function.name, handler)

# %%
# Give the table a stream that will do, and map it to the relay.
# BEGIN SOLUTION
dynamodb.update_table(TableName=given.table.name, StreamSpecification={"StreamEnabled": False})
stream_arn = dynamodb.update_table(
    TableName=given.table.name,
    StreamSpecification={"StreamEnabled": True, "StreamViewType": "OLD_IMAGE"},
)["TableDescription"]["LatestStreamArn"]
lambda_.create_event_source_mapping(
    EventSourceArn=stream_arn, FunctionName=given.function.name, StartingPosition="TRIM_HORIZON"
)
# END SOLUTION
lab.diagram()

# %%
lab.check("abandoned-carts")

# %% [markdown]
"""
## The outbox

A table's stream says *what* changed, and not *why*. A status that becomes `cancelled` may be a customer's
wish, a fraud check or somebody's repair script. And whoever reads the images is tied to the table's layout.

So write the event itself, as an item in a second table, the **outbox**, in the **same transaction** as the
change. The relay reads the outbox's stream, and needs to know nothing about orders.

**Predict:** this transaction puts the event first, and then cancels the order unless it has been shipped.
`order-1` is paid, and `order-2` is shipped. How many records does the outbox's stream get?
"""

# %%
lab.predict("refused-transaction", "a")

# %%
given = lab.stage("outbox")

for name in ("order-1", "order-2"):
    event = {"id": name, "type": "order.cancelled", "why": "the customer asked"}
    announce = {
        "TableName": given.outbox.name,
        "Item": {"id": {"S": f"{name} cancelled"}, "event": {"S": json.dumps(event)}},
    }
    cancel = {
        "TableName": given.orders.name,
        "Key": {"id": {"S": name}},
        "UpdateExpression": "SET #status = :cancelled",
        "ConditionExpression": "#status <> :shipped",
        "ExpressionAttributeNames": {"#status": "status"},  # a reserved word
        "ExpressionAttributeValues": {
            ":cancelled": {"S": "cancelled"},
            ":shipped": {"S": "shipped"},
        },
    }
    try:
        dynamodb.transact_write_items(TransactItems=[{"Put": announce}, {"Update": cancel}])
    except dynamodb.exceptions.TransactionCanceledException as error:
        print(
            name, "refused:", [reason["Code"] for reason in error.response["CancellationReasons"]]
        )

for record in records_in(given.stream_arn):
    print(record["eventName"], record["dynamodb"]["NewImage"]["event"]["S"])

# %%
lab.reveal("refused-transaction")

# %% [markdown]
"""
Both writes happen or neither does, and a stream shows only what was committed. `CancellationReasons` has a
code for each step, in order. `TransactionConflict` there means that another write had the item just then, and
says nothing about your condition.

Three things keep an outbox healthy:

- **Alarm on the relay's `IteratorAge`.** A relay that is broken for over 24 hours loses records, and that
  retention cannot be raised.
- **Keep the items for longer**, so that you can send them again from the table.
- **Tidy up with a TTL**, and have the relay pass over the `REMOVE` records that this brings.

## On your own

### Exercise: the kitchen, from a brief

A food-delivery app calls the function `take-order` with `{"id": "order-7", "dish": "ramen", "quantity": 2}`, and
waits. Every dish has an item in the table `stock`, under its `dish`, with a number `portions`.

- If there are enough portions, the order is **placed**. The table `meal-orders` gets an item with its three
  fields, `portions` goes down by its `quantity`, and the topic gets JSON with the three fields and
  `"type": "order.placed"`. The item and the event may have more fields. The answer is `{"placed": true}`.
- If there are not, neither table changes, nothing is published, and the answer is `{"placed": false}`.
- The app may send an order again, answered or not, or may never do so. An order that has been placed gets
  `{"placed": true}` again.
- A call may raise or time out if its own run is killed, or if DynamoDB fails it, loses an answer or cancels
  its transaction with `TransactionConflict`. Such a fault never excuses a wrong answer. Another order at
  the same time is no such fault: if it makes a condition of yours fail, you must still answer. Nor is the
  topic being down.
- The back office imports old orders, with the same three fields, straight into `meal-orders`. The kitchen must
  not hear of those, and they take no portions: "order" below means one from the app. The app never sends an
  imported order's `id`.

`take-order` has the variables `ORDERS`, `STOCK`, `OUTBOX` and `TOPIC`. There is also an empty table
`outbox`, keyed by `id`, and an idle function `relay`, which has `TOPIC` and may read a stream of `outbox`
or of `meal-orders`. Use them or not. No table has a stream yet, and both timeouts are 10 seconds. If you
give a table both a stream and a TTL, the check also lets 31 days pass, and all that follows must still hold
then.
"""

# %%
given = lab.stage("kitchen-orders")
given


# %%
# Build it here.
# BEGIN SOLUTION
def take_order(order, context):
    import json
    import os

    import boto3

    dynamodb = boto3.resource("dynamodb").meta.client  # which takes plain values
    save = {
        "TableName": os.environ["ORDERS"],
        "Item": order,
        "ConditionExpression": "attribute_not_exists(id)",
    }
    take = {
        "TableName": os.environ["STOCK"],
        "Key": {"dish": order["dish"]},
        "UpdateExpression": "SET portions = portions - :quantity",
        "ConditionExpression": "portions >= :quantity",
        "ExpressionAttributeValues": {":quantity": order["quantity"]},
    }
    event = json.dumps(order | {"type": "order.placed"})
    announce = {"TableName": os.environ["OUTBOX"], "Item": {"id": order["id"], "event": event}}
    try:
        dynamodb.transact_write_items(
            TransactItems=[{"Put": save}, {"Update": take}, {"Put": announce}]
        )
    except dynamodb.exceptions.TransactionCanceledException as error:
        saving, taking, _ = (reason["Code"] for reason in error.response["CancellationReasons"])
        if saving == "ConditionalCheckFailed":  # a repeat, even if it took the last portions
            return {"placed": True}
        if (saving, taking) == ("None", "ConditionalCheckFailed"):
            return {"placed": False}
        raise
    return {"placed": True}


def relay(event, context):
    import os

    import boto3

    for record in event["Records"]:
        if record["eventName"] == "INSERT":
            message = record["dynamodb"]["NewImage"]["event"]["S"]
            boto3.client("sns").publish(TopicArn=os.environ["TOPIC"], Message=message)


lab.deploy(given.take_order.name, take_order)
lab.deploy(given.relay.name, relay)
stream_arn = dynamodb.update_table(
    TableName=given.outbox.name,
    StreamSpecification={"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"},
)["TableDescription"]["LatestStreamArn"]
mapping = lambda_.create_event_source_mapping(
    EventSourceArn=stream_arn, FunctionName=given.relay.name, StartingPosition="TRIM_HORIZON"
)
# END SOLUTION

# %%
lab.check("kitchen-orders")

# %% [markdown]
"""
## Takeaways

- A write and a publish **cannot be made all or nothing**, in either order. Write once, and let the event follow.
- A table's **stream** has one record for each committed change, for 24 hours, in order for each item. No
  change, no record.
- An **outbox** item, written in the change's own transaction, says what happened in your own words.
- The relay publishes **at least once**, so consumers stay idempotent.
- Put a **version** in each event, and let a conditional write refuse repeats and old news.

| When an exam question says | Think of |
|:--|:--|
| react to each change in a table, with no change to the application | DynamoDB Streams and Lambda |
| the database and the message must never disagree | the transactional outbox |
| the values before and after an update | `NEW_AND_OLD_IMAGES` |
| archive items when they expire | TTL, a stream with old images, and a filter on `userIdentity` |
| keep the changes for over 24 hours, or for many readers | Kinesis Data Streams for DynamoDB, which may repeat and reorder them |

## Questions
"""

# %%
lab.answer("order-with-no-event", "b")

# %%
lab.answer("once-in-the-stream", "d")

# %%
lab.answer("a-long-weekend", "a")

# %% [markdown]
"""
## Your progress

Next: [18 · Workflows](18-workflows.ipynb).
"""

# %%
lab.progress()
