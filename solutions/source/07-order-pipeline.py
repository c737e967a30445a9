# %% [markdown]
"""
# 07 · The order pipeline

This is a capstone. You get a brief, build the system, and then the check tries to break it. By the end you will
have a checkout that:

- answers at once, even while the payment provider is down;
- turns a malformed order away at the API;
- charges every order exactly once, through outages, poison, duplicates and crashes.

```mermaid
flowchart LR
    app([app]) -- POST /orders --> api[API Gateway] --> intake --> topic{{order-events}}
    topic -- all --> a[(inventory)] --> warehouse([warehouse])
    topic -- placed --> b[(payments)] --> provider([provider, mailer])
    topic -- placed, shipped --> c[(notifications)] --> messenger([messenger])
```

The first cell has three helpers for tedious spelling: `allow`, `invocation_uri` and `source_arn`.
"""

# %%
import json

import boto3
import requests

import labsupport

lab = labsupport.start("07-order-pipeline")
sns, sqs, lambda_ = boto3.client("sns"), boto3.client("sqs"), boto3.client("lambda")
gateway, dynamodb = boto3.client("apigateway"), boto3.client("dynamodb")


def as_policy(*statements):
    return json.dumps({"Version": "2012-10-17", "Statement": statements})


def allow(function, actions, arn):
    """Add to what a function's role may do."""
    boto3.client("iam").put_role_policy(
        RoleName=function.role_name,
        PolicyName=arn.replace("/", ":").rpartition(":")[2].replace("*", "any"),
        PolicyDocument=as_policy({"Effect": "Allow", "Action": actions, "Resource": arn}),
    )


def invocation_uri(function):
    """How API Gateway spells a call to a function."""
    path = f"path/2015-03-31/functions/{function.arn}/invocations"
    return f"arn:aws:apigateway:{gateway.meta.region_name}:lambda:{path}"


def source_arn(api, function, route):
    """How a function's permission names a route, such as "GET/hello", in any stage."""
    region, account = function.arn.split(":")[3:5]
    return f"arn:aws:execute-api:{region}:{account}:{api['id']}/*/{route}"


lab

# %% [markdown]
"""
## One new piece: API Gateway

API Gateway turns an HTTP request into an event, and with a **proxy integration** it invokes a function
and waits. Nothing is queued and nothing is retried: a failure is the client's to deal with.

A REST API has **resources** (paths), which have **methods**, which each have an **integration**. None of
it is live until you **deploy** it to a **stage**, a name such as `prod` that begins each path. (That has
nothing to do with `lab.stage`.)
"""

# %%
lab.stage("empty")


def greet(event, context):
    return {"statusCode": 200, "body": f"hello, {event['queryStringParameters']['name']}"}


function = lab.deploy(lab.name("greet"), greet)

api = gateway.create_rest_api(name=lab.name("hello"), endpointConfiguration={"types": ["REGIONAL"]})
path = gateway.create_resource(
    restApiId=api["id"], parentId=api["rootResourceId"], pathPart="hello"
)
method = {"restApiId": api["id"], "resourceId": path["id"], "httpMethod": "GET"}
gateway.put_method(**method, authorizationType="NONE")
gateway.put_integration(
    **method,
    type="AWS_PROXY",
    integrationHttpMethod="POST",  # Lambda is always invoked with POST
    uri=invocation_uri(function),
)
deployment = gateway.create_deployment(restApiId=api["id"], stageName="prod")

# %% [markdown]
"""
**Predict:** the API is deployed. What does a request get?
"""

# %%
lab.predict("api-not-let-in", "c")

# %%
response = requests.get(f"{lab.url(api)}/hello?name=Ana")
print(response.status_code, response.text)
lab.why(response)

# %%
lab.reveal("api-not-let-in")

# %% [markdown]
"""
API Gateway pushes, as SNS does, so the function must let it in.

**Predict:** once it is let in, what do the second and third of these requests get?
"""

# %%
lab.predict("bad-requests", "d")

# %%
lambda_.add_permission(
    FunctionName=function.name,
    StatementId="from-the-api",
    Action="lambda:InvokeFunction",
    Principal="apigateway.amazonaws.com",
    SourceArn=source_arn(api, function, "GET/hello"),
)

for address in ("/hello?name=Ana", "/hello", "/goodbye"):
    response = requests.get(lab.url(api) + address)
    print(response.status_code, response.text)
    print("   ", lab.why(response))

# %%
lab.reveal("bad-requests")

# %% [markdown]
"""
The client is told next to nothing, so learn to read the status.

| Status | From API Gateway, it means |
|:--|:--|
| 403 | no such path or method in this stage. Did you deploy after adding it? |
| 500 | it could not invoke the function: no permission, or the function is throttled |
| 502 | the function raised, or its answer is malformed. Return a `statusCode`, and any `body` as **text** |
| 504 | no answer in 29 seconds, by default. The work may still happen |

## The brief, part one: the API

The app sends `POST /orders` to a REST API named `lab.name("checkout")`, in the stage `prod`. The body is JSON:
`{"id": "order-1", "customer": "c-17", "amount": 2500}`.

- A good order has an `id` that is text and not empty, and an `amount` that is a whole number above 0.
  Publish it to the topic as JSON, with the attribute `eventType` set to `order.placed`, and answer **202**, or
  another 2xx.
- Anything else gets **400**, and is never published.
- If the order could not be published, the app must get a **5xx** (any status from 500 up), so that
  it tries again. After a fault, an order may be published twice: the consumers must bear that.

### Exercise: the checkout API

The function `intake` exists, with the topic's ARN in the environment variable `TOPIC_ARN`. The rest is
yours:

1. Write its handler. The request's body is in `event["body"]`, as text, or `None` if there was none.
2. Let its role publish: `allow(function, actions, arn)` adds a policy.
3. Build the API as above, and let it invoke the function.
"""

# %%
given = lab.stage("checkout-api")
given


# %%
def handler(event, context):
    import json
    import os

    import boto3

    # BEGIN SOLUTION
    try:
        order = json.loads(event["body"])
        valid = type(order["id"]) is str and type(order["amount"]) is int
        valid = valid and order["id"] != "" and order["amount"] > 0
    except (ValueError, TypeError, KeyError):
        valid = False
    if not valid:
        return {"statusCode": 400, "body": "An order needs an id, and an amount above 0."}
    boto3.client("sns").publish(
        TopicArn=os.environ["TOPIC_ARN"],
        Message=json.dumps(order),
        MessageAttributes={"eventType": {"DataType": "String", "StringValue": "order.placed"}},
    )
    return {"statusCode": 202, "body": json.dumps({"id": order["id"]})}
    # END SOLUTION


lab.deploy(given.function.name, handler)

# %%
# BEGIN SOLUTION
allow(given.function, "sns:Publish", given.topic.arn)

api = gateway.create_rest_api(
    name=lab.name("checkout"), endpointConfiguration={"types": ["REGIONAL"]}
)
path = gateway.create_resource(
    restApiId=api["id"], parentId=api["rootResourceId"], pathPart="orders"
)
method = {"restApiId": api["id"], "resourceId": path["id"], "httpMethod": "POST"}
gateway.put_method(**method, authorizationType="NONE")
gateway.put_integration(
    **method, type="AWS_PROXY", integrationHttpMethod="POST", uri=invocation_uri(given.function)
)
gateway.create_deployment(restApiId=api["id"], stageName="prod")
lambda_.add_permission(
    FunctionName=given.function.name,
    StatementId="from-checkout",
    Action="lambda:InvokeFunction",
    Principal="apigateway.amazonaws.com",
    SourceArn=source_arn(api, given.function, "POST/orders"),
)
# END SOLUTION

lab.diagram()

# %%
lab.check("checkout-api")

# %% [markdown]
"""
## The brief, part two: behind the topic

The API is now given. Other systems publish to the topic too: shipments, cancellations, and types
not yet invented. Every event has the order's fields and an `eventType`, which is also an attribute.

| Queue | Gets | Its consumer calls, from `shop` |
|:--|:--|:--|
| `inventory` | everything | `update_stock(event)` |
| `payments` | `order.placed` | `charge(order, idempotency_key=...)`, then `send_receipt(order)` |
| `notifications` | `order.placed`, `order.shipped` | `notify_customer(event)` |

- While an outside system is down, a call to it raises `shop.Unavailable`.
- An event that can never succeed is **poison**, and raises `shop.Rejected`. Its batch-mates must not be
  repeated or held back with it.
- Each order gets one charge and one receipt, by the rules of lab 06. The warehouse and the messenger can
  bear a repeat after a fault.

### Exercise: the pipeline

Nothing behind the topic exists yet. Give the three queues those names. All else is yours to name and to choose.

```python
function = lab.deploy(lab.name(...), handler, timeout=..., environment={...}, include=[helper])
```

That makes a function whose role may poll queues and call `shop`. For anything more, use `allow`.
`include` sends functions of yours along with the handler, so that three handlers can share one loop.

After a change, the surest way is to run the staging cell again, and then your cells in order.
"""

# %%
given = lab.stage("order-pipeline")
given

# %% [markdown]
"""
First the queues, with their DLQs and policies, and their subscriptions (labs 01 and 05).
"""

# %%
# BEGIN SOLUTION
wants = {
    "inventory": [{"exists": True}],
    "payments": ["order.placed"],
    "notifications": ["order.placed", "order.shipped"],
}
queue_arns = {}
for name, event_types in wants.items():
    fortnight = {"MessageRetentionPeriod": str(14 * 24 * 3600)}
    dlq = sqs.create_queue(QueueName=lab.name(f"{name}-dlq"), Attributes=fortnight)["QueueUrl"]
    # Ten receives, three minutes apart: past the outage, and within the hour.
    redrive = json.dumps({"deadLetterTargetArn": lab.arn(dlq), "maxReceiveCount": 10})
    url = sqs.create_queue(
        QueueName=lab.name(name), Attributes={"VisibilityTimeout": "180", "RedrivePolicy": redrive}
    )["QueueUrl"]
    queue_arns[name] = lab.arn(url)
    statement = {
        "Effect": "Allow",
        "Principal": {"Service": "sns.amazonaws.com"},
        "Action": "sqs:SendMessage",
        "Resource": queue_arns[name],
        "Condition": {"ArnEquals": {"aws:SourceArn": given.topic.arn}},
    }
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": as_policy(statement)})
    sns.subscribe(
        TopicArn=given.topic.arn,
        Protocol="sqs",
        Endpoint=queue_arns[name],
        Attributes={
            "RawMessageDelivery": "true",
            "FilterPolicy": json.dumps({"eventType": event_types}),
        },
    )
# END SOLUTION

# %% [markdown]
"""
Then the three handlers (labs 01 and 06). Whether a body is in an envelope depends on your subscriptions.
"""


# %%
# BEGIN SOLUTION
def for_each(batch, work):
    import json

    failures = []
    for record in batch["Records"]:
        try:
            work(json.loads(record["body"]))
        except Exception as error:
            print("failed", record["messageId"], repr(error))
            failures.append({"itemIdentifier": record["messageId"]})
    return {"batchItemFailures": failures}


def update_stock(event, context):
    import shop

    return for_each(event, shop.update_stock)


def notify(event, context):
    import shop

    return for_each(event, shop.notify_customer)


def take_payment(event, context):
    import os
    import time

    import boto3
    import shop

    table = boto3.resource("dynamodb").Table(os.environ["TABLE"])

    def pay(order):
        key, now = {"id": f"payment#{order['id']}"}, int(time.time())
        deadline = now + context.get_remaining_time_in_millis() // 1000 + 2
        try:
            table.put_item(
                Item=key | {"claimed_until": deadline},
                ConditionExpression="attribute_not_exists(id) OR claimed_until < :now",
                ExpressionAttributeValues={":now": now},
            )
        except table.meta.client.exceptions.ConditionalCheckFailedException:
            if table.get_item(Key=key, ConsistentRead=True)["Item"].get("done"):
                return
            raise
        shop.charge(order, idempotency_key=order["id"])
        shop.send_receipt(order)
        table.put_item(Item=key | {"done": True, "forget_at": now + 15 * 24 * 3600})

    return for_each(event, pay)


# END SOLUTION

# %% [markdown]
"""
Then the table, the functions and their mappings. A table needs a key and a way to pay, and on AWS it
takes a few seconds to be ready:

```python
dynamodb.create_table(
    TableName=...,
    KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
    AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
    BillingMode="PAY_PER_REQUEST",
)["TableDescription"]["TableArn"]
dynamodb.get_waiter("table_exists").wait(TableName=...)
```
"""

# %%
# BEGIN SOLUTION
table_name = lab.name("handled-orders")
table_arn = dynamodb.create_table(
    TableName=table_name,
    KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
    AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
    BillingMode="PAY_PER_REQUEST",
)["TableDescription"]["TableArn"]
dynamodb.get_waiter("table_exists").wait(TableName=table_name)
dynamodb.update_time_to_live(
    TableName=table_name, TimeToLiveSpecification={"Enabled": True, "AttributeName": "forget_at"}
)

handlers = {"inventory": update_stock, "payments": take_payment, "notifications": notify}
for name, handler in handlers.items():
    variables = {"TABLE": table_name} if name == "payments" else {}
    function = lab.deploy(
        lab.name(f"{name}-worker"), handler, timeout=30, environment=variables, include=[for_each]
    )
    if variables:
        allow(function, ["dynamodb:PutItem", "dynamodb:GetItem"], table_arn)
    lambda_.create_event_source_mapping(
        EventSourceArn=queue_arns[name],
        FunctionName=function.name,
        FunctionResponseTypes=["ReportBatchItemFailures"],
    )
# END SOLUTION

lab.diagram()

# %% [markdown]
"""
Try it before the check does. Here the provider is down for four minutes, and a customer checks out.

**Predict:** how long does the customer wait for an answer, and how long for the charge?
"""

# %%
lab.predict("provider-is-down", "a")

# %%
lab.disrupt("payment-provider", minutes=4)
order, asked = {"id": "order-1", "customer": "c-17", "amount": 2500}, lab.now
response = requests.post(f"{lab.url(given.api)}/orders", json=order)
print(response.status_code, "after", (lab.now - asked).total_seconds(), "seconds")

lab.wait(minutes=10)
print("charged:", given.provider.accepted())
lab.journey("order-1")

# %%
lab.reveal("provider-is-down")

# %% [markdown]
"""
In a working pipeline the answer comes at once, and the charge comes with the first retry after the
outage.

Now the check. It takes a few seconds, one queue at a time, and stops at the first thing that hurts a
customer. Its verdict has a picture of that story.
"""

# %%
result = lab.check("order-pipeline")
result

# %% [markdown]
"""
## The FIFO variant, and its price

Nothing above keeps a customer's events in order: *shipped* could be handled before *placed*. If that
matters, make the topic and the queues FIFO, with the customer as the group. It is tempting to drop the
table as well, since FIFO is advertised as "exactly once".

**Predict:** this FIFO consumer has no table. Ana's first order is poison, and the run that takes Bo's is
killed just after its work. What is recorded in the end?
"""

# %%
lab.predict("fifo-with-no-table", "c")

# %%
given = lab.stage("fifo-variant")
lab.crash(after="ledger")
for name, amount in [("bo-1", 2500), ("ana-1", "twelve"), ("ana-2", 2500)]:
    sns.publish(
        TopicArn=given.topic.arn,
        Message=json.dumps({"id": name, "amount": amount}),
        MessageGroupId=name.partition("-")[0],
        MessageDeduplicationId=name,
    )
    lab.wait(2)

lab.wait(minutes=10)
print("recorded:", given.ledger.accepted())
lab.timeline()

# %%
lab.reveal("fifo-with-no-table")

# %% [markdown]
"""
FIFO bought order, and nothing else that the brief asks for. One bad order held up its customer for five
minutes, and the crash repeated Bo's all the same. FIFO also costs more for each request, and has a
throughput quota where a standard queue has next to none. Use it for the consumers that need order, and
keep the table either way.

## Takeaways

- Do the least in the API: check, publish once, and answer **202**. The rest can be late.
- 400 means *do not send this again*, and 5xx means *do*. So the same order may come twice.
- A queue's last try comes after (receives − 1) × its visibility timeout. Make that outlast the outage
  that you expect.
- "Exactly once" is at-least-once delivery, plus a consumer that is idempotent.

| When an exam question says | Think of |
|:--|:--|
| accept orders during spikes, or while a back end is down | API Gateway in front of a topic or queue |
| several services each act on an order | SNS to one SQS queue for each, with filters |
| a 502 from a Lambda proxy integration | the function raised, or its response is malformed |
| in the order received | FIFO, grouped by what must stay in order |
| never charge twice | an idempotency key, whichever queue you use |

## Questions
"""

# %%
lab.answer("payments-down", "b")

# %%
lab.answer("bad-gateway", "a")

# %%
lab.answer("fifo-price", "b, d")

# %% [markdown]
"""
## Your progress

Next: [08 · S3 notifications](08-s3-notifications.ipynb).
"""

# %%
lab.progress()
