"""Answers to labs 00 to 11, model-written and model-labelled from the blank notebooks alone."""

from tests.course.corpus.writing import Answers, swap

ANSWERS = Answers()


def wrong(exercise, name, why, *parts):
    ANSWERS.add(exercise, f"i-{name}", False, why, *parts)


def right(exercise, name, why, *parts):
    ANSWERS.add(exercise, f"i-{name}", True, why, *parts)


TOOLS = """
def document(*statements):
    return json.dumps({"Version": "2012-10-17", "Statement": list(statements)})

def new_queue(name, **attributes):
    attributes = {"MessageRetentionPeriod": "1209600"} | attributes
    if name.endswith(".fifo"):
        attributes["FifoQueue"] = "true"
    url = boto3.client("sqs").create_queue(QueueName=lab.name(name), Attributes=attributes)["QueueUrl"]
    return url, lab.arn(url)

def configure(url, **attributes):
    boto3.client("sqs").set_queue_attributes(QueueUrl=url, Attributes=attributes)

def redrive_to(arn, count):
    return json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": count})

def admits(service, resource, source, action="sqs:SendMessage"):
    statement = {"Effect": "Allow", "Principal": {"Service": f"{service}.amazonaws.com"},
                 "Action": action, "Resource": resource}
    if source:
        statement["Condition"] = {"ArnEquals": {"aws:SourceArn": source}}
    return document(statement)

def grant(role, action, resource, name="extra"):
    boto3.client("iam").put_role_policy(
        RoleName=role, PolicyName=name,
        PolicyDocument=document({"Effect": "Allow", "Action": action, "Resource": resource}))

def events_role(name, action, resource):
    trust = {"Effect": "Allow", "Principal": {"Service": "events.amazonaws.com"}, "Action": "sts:AssumeRole"}
    role = boto3.client("iam").create_role(RoleName=lab.name(name), AssumeRolePolicyDocument=document(trust))["Role"]
    grant(role["RoleName"], action, resource)
    return role["Arn"]
"""
DEPLOY = "lab.deploy(given.function.name, handler)\n"

# 00 · Start here

FORWARD = """
def forward(sqs, orders_url, packing_url):
    while batch := sqs.receive_message(QueueUrl=orders_url, MaxNumberOfMessages=10, WaitTimeSeconds=10).get("Messages"):
        entries = [{"Id": str(n), "MessageBody": m["Body"]} for n, m in enumerate(batch)]
        answer = sqs.send_message_batch(QueueUrl=packing_url, Entries=entries)
        failed = {int(entry["Id"]) for entry in answer.get("Failed", [])}
        for n, message in enumerate(batch):
            if n not in failed:
                sqs.delete_message(QueueUrl=orders_url, ReceiptHandle=message["ReceiptHandle"])
        if failed:
            raise RuntimeError("packing refused some orders")
"""
right(
    "send-receive-delete",
    "batch-deletes-only-sent",
    "Sends in batches, deletes only the entries that were taken, and raises if any was refused.",
    FORWARD,
)
wrong(
    "send-receive-delete",
    "failed-ids-are-text",
    "A failed send must not lose its order: text ids are compared with numbers, so a refused entry is deleted too.",
    swap(FORWARD, ('int(entry["Id"])', 'entry["Id"]')),
)
wrong(
    "send-receive-delete",
    "sends-all-then-deletes",
    "Each order must arrive once: when one send raises, those sent before it are not deleted, and are sent again.",
    """
def forward(sqs, orders_url, packing_url):
    while batch := sqs.receive_message(QueueUrl=orders_url, MaxNumberOfMessages=10, WaitTimeSeconds=5).get("Messages"):
        for message in batch:
            sqs.send_message(QueueUrl=packing_url, MessageBody=message["Body"])
        sqs.delete_message_batch(QueueUrl=orders_url, Entries=[
            {"Id": str(n), "ReceiptHandle": m["ReceiptHandle"]} for n, m in enumerate(batch)])
""",
)

# 01 · SQS to Lambda

wrong(
    "mapping",
    "a-dozen-a-batch",
    "At most 10 invocations: 130 payments in batches of 12 take 11.",
    """
lambda_.create_event_source_mapping(EventSourceArn=given.queue.arn, FunctionName=given.function.name,
                                    BatchSize=12, MaximumBatchingWindowInSeconds=14)
""",
)

REDRIVE = """
url, arn = new_queue("payments-dlq")
configure(given.queue.url, VisibilityTimeout="150", RedrivePolicy=redrive_to(arn, "3"))
"""
right(
    "redrive-policy",
    "three-slow-tries",
    "Tries at 0, 2.5 and 5 minutes outlast the outage, and poison leaves at 7.5.",
    TOOLS,
    REDRIVE,
)
wrong(
    "redrive-policy",
    "count-times-visibility",
    "Good payments must outlast 4.5 minutes: 3 x 120 s looks enough, but the last try comes at 4 minutes.",
    TOOLS,
    swap(REDRIVE, ('"150"', '"120"')),
)

PARTIAL = """
lambda_.update_event_source_mapping(UUID=given.mapping_uuid, FunctionResponseTypes=["ReportBatchItemFailures"])

def handler(event, context):
    import json
    import ledger
    failures = []
    for record in event["Records"]:
        try:
            ledger.record(json.loads(record["body"]))
        except ledger.LedgerError:
            failures.append({"itemIdentifier": record["messageId"]})
    return {"batchItemFailures": failures}
"""
wrong(
    "partial-batch",
    "gives-up-on-third-receive",
    "Poison must be set aside and kept: on its third receive it is only logged, so Lambda deletes it.",
    swap(
        PARTIAL,
        (
            "            failures.append(",
            """\
            if int(record["attributes"]["ApproximateReceiveCount"]) >= 3:
                print("giving up on", record["body"])
                continue
            failures.append(""",
        ),
    ),
    DEPLOY,
)
right(
    "partial-batch",
    "deletes-by-hand-and-raises",
    "Deletes each success itself and then raises, so only the failures come back.",
    """
def handler(event, context):
    import json
    import os
    import boto3
    import ledger
    sqs, errors = boto3.client("sqs"), []
    for record in event["Records"]:
        try:
            ledger.record(json.loads(record["body"]))
        except ledger.LedgerError as error:
            errors.append(error)
        else:
            sqs.delete_message(QueueUrl=os.environ["QUEUE"], ReceiptHandle=record["receiptHandle"])
    if errors:
        raise errors[0]

lab.deploy(given.function.name, handler, timeout=20, environment={"QUEUE": given.queue.url})
""",
)

CLOCKS = """
sqs.set_queue_attributes(QueueUrl=given.queue.url, Attributes={"VisibilityTimeout": "%d"})
lambda_.update_function_configuration(FunctionName=given.function.name, Timeout=%d)
lambda_.update_event_source_mapping(UUID=given.mapping_uuid, BatchSize=%d, MaximumBatchingWindowInSeconds=%d)
"""
right(
    "timeouts",
    "one-at-a-time-no-window",
    "A batch of one needs 4 s; with no window, 6 x 8 s is exactly the advice.",
    CLOCKS % (48, 8, 1, 0),
)
wrong(
    "timeouts",
    "longer-window-old-sum",
    "Visibility must follow the advice: the window is now 20 s, so 6 x 50 + 5 is 15 s short.",
    CLOCKS % (305, 50, 10, 20),
)
wrong(
    "timeouts",
    "two-minutes-to-be-safe",
    "A failed payment must be tried again within 10 minutes: it stays hidden for 12.",
    CLOCKS % (725, 120, 10, 5),
)
wrong(
    "concurrency-cap",
    "reserved-below-maximum",
    "No invocation may be throttled: four pollers meet a reserved concurrency of three.",
    """
lambda_.update_event_source_mapping(UUID=given.mapping_uuid, ScalingConfig={"MaximumConcurrency": 4})
lambda_.put_function_concurrency(FunctionName=given.function.name, ReservedConcurrentExecutions=3)
""",
)

# 02 · FIFO to Lambda

SEND_ENTRY = """
def send_entry(sqs, queue_url, entry):
    import hashlib
    import json
    body = json.dumps({k: v for k, v in entry.items() if k != "sent_at"}, sort_keys=True)
    group = hashlib.sha256(entry["account"].encode()).hexdigest()
    sqs.send_message(QueueUrl=queue_url, MessageBody=body, MessageGroupId=group,
                     MessageDeduplicationId=hashlib.sha256(body.encode()).hexdigest())
"""
right(
    "fifo-ids",
    "hashes-for-both-ids",
    "Hashes the account, and the entry without its sent_at.",
    SEND_ENTRY,
)
wrong(
    "fifo-ids",
    "one-hex-digit-group",
    "No account may be held up by another: 42 accounts share 16 groups.",
    swap(
        SEND_ENTRY,
        ('entry["account"].encode()).hexdigest()', 'entry["account"].encode()).hexdigest()[0]'),
    ),
)

FIFO_HANDLER = """
def handler(event, context):
    import json
    from collections import defaultdict
    import ledger
    groups, unfinished = defaultdict(list), []
    for record in event["Records"]:
        groups[record["attributes"]["MessageGroupId"]].append(record)
    for line in groups.values():
        try:
            while line:
                ledger.record(json.loads(line[0]["body"]))
                line.pop(0)
        except ledger.LedgerError:
            unfinished += line
    return {"batchItemFailures": [{"itemIdentifier": r["messageId"]} for r in unfinished]}
"""
right(
    "fifo-handler",
    "a-line-for-each-group",
    "Works through each group alone, and reports what is left of a group that fails.",
    FIFO_HANDLER,
    DEPLOY,
)
wrong(
    "fifo-handler",
    "forgets-later-groups",
    "Each entry must be recorded: it stops at a failure but reports only that group, so later groups in the batch are deleted untried.",
    swap(FIFO_HANDLER, ("unfinished += line\n", "unfinished += line\n            break\n")),
    DEPLOY,
)

FIFO_DLQ = """
url, arn = new_queue("entries-dlq.fifo", MessageRetentionPeriod="172800")
configure(given.queue.url, RedrivePolicy=redrive_to(arn, 4))
[mapping] = lambda_.list_event_source_mappings(EventSourceArn=given.queue.arn)["EventSourceMappings"]
lambda_.update_event_source_mapping(UUID=mapping["UUID"], BatchSize=2)
"""
wrong(
    "fifo-dlq",
    "batches-of-two",
    "Poison must leave alone: the entry behind it shares its receives, and is dead-lettered too.",
    TOOLS,
    FIFO_DLQ,
)

TWO_WAYS = """
configure(given.entries.url, MessageRetentionPeriod="1209600", RedrivePolicy=redrive_to(
    lab.arn(sqs.get_queue_url(QueueName=lab.name("entries-dlq.fifo"))["QueueUrl"]), 1000))
url, arn = new_queue("ride-updates-dlq.fifo")
configure(given.ride_updates.url, RedrivePolicy=redrive_to(arn, 3))
"""
right(
    "order-or-progress",
    "dlq-out-of-reach",
    "The ledger keeps its DLQ, but 1,000 hourly receives outlast 14 days of retention.",
    TOOLS,
    TWO_WAYS,
)
wrong(
    "order-or-progress",
    "thousand-tries-every-five-minutes",
    "Order must hold for six days: 1,000 receives 5 minutes apart run out in three and a half, and the head is dead-lettered.",
    TOOLS,
    swap(TWO_WAYS, ("given.entries.url, ", 'given.entries.url, VisibilityTimeout="300", ')),
)
wrong(
    "order-or-progress",
    "retention-on-the-dlq",
    "Order must hold for six days: the longer retention went on the DLQ, so the head still expires after four.",
    TOOLS,
    swap(
        TWO_WAYS, ('given.entries.url, MessageRetentionPeriod="1209600", ', "given.entries.url, ")
    ),
    'configure(sqs.get_queue_url(QueueName=lab.name("entries-dlq.fifo"))["QueueUrl"], MessageRetentionPeriod="1209600")',
)

# 03 · SNS to Lambda

wrong(
    "subscribe-function",
    "account-not-topic",
    "No other topic may invoke it: SourceAccount alone lets in every topic of this account.",
    """
lambda_.add_permission(FunctionName=given.function.name, StatementId="sns", Action="lambda:InvokeFunction",
                       Principal="sns.amazonaws.com", SourceAccount=given.topic.arn.split(":")[4])
sns.subscribe(TopicArn=given.topic.arn, Protocol="lambda", Endpoint=given.function.arn)
""",
)

VIA_TOPIC = """
url, arn = new_queue("failed-events")
failures = sns.create_topic(Name=lab.name("failures"))["TopicArn"]
configure(url, Policy=admits("sns", arn, failures))
sns.subscribe(TopicArn=failures, Protocol="sqs", Endpoint=arn, Attributes={"RawMessageDelivery": "true"})
grant(given.function.role_name, "sns:Publish", failures)
lambda_.put_function_event_invoke_config(FunctionName=given.function.name,
                                         DestinationConfig={"OnFailure": {"Destination": failures}})
"""
right(
    "failure-destination",
    "through-a-topic",
    "The destination is a topic, which hands the whole record to a queue.",
    TOOLS,
    VIA_TOPIC,
)
wrong(
    "failure-destination",
    "queue-admits-the-wrong-topic",
    "Failures must be kept: the queue admits payment-events, not the failure topic, so every record is denied.",
    TOOLS,
    swap(VIA_TOPIC, ('"sns", arn, failures', '"sns", arn, given.topic.arn')),
)

wrong(
    "retry-and-age",
    "second-put-resets-age",
    "No update may be pushed after 3 minutes: the second put replaces the first, so a throttled event lives for six hours.",
    """
lambda_.put_function_event_invoke_config(FunctionName=given.function.name, MaximumEventAgeInSeconds=180)
lambda_.put_function_event_invoke_config(FunctionName=given.function.name, MaximumRetryAttempts=1,
                                         DestinationConfig={"OnFailure": {"Destination": given.missed.arn}})
""",
)
right(
    "retry-and-age",
    "function-dlq-as-the-net",
    "The put drops the destination, and the function's DLQ sends to missed-updates in its place.",
    TOOLS,
    """
grant(given.function.role_name, "sqs:SendMessage", given.missed.arn)
lambda_.put_function_event_invoke_config(FunctionName=given.function.name, MaximumRetryAttempts=1, MaximumEventAgeInSeconds=150)
lambda_.update_function_configuration(FunctionName=given.function.name, DeadLetterConfig={"TargetArn": given.missed.arn})
""",
)
wrong(
    "subscription-dlq",
    "source-is-the-subscription",
    "Undelivered payments must be kept: the DLQ's policy names the subscription, but SNS acts for the topic.",
    TOOLS,
    """
url, arn = new_queue("undelivered")
configure(url, Policy=admits("sns", arn, given.subscription_arn))
sns.set_subscription_attributes(SubscriptionArn=given.subscription_arn, AttributeName="RedrivePolicy",
                                AttributeValue=json.dumps({"deadLetterTargetArn": arn}))
""",
)

# 04 · Dead letters

wrong(
    "three-safety-nets",
    "grant-replaced-later",
    "The topic's poison must be kept: a second policy of the same name replaces the role's right to send to its net.",
    TOOLS,
    """
configure(given.queue.url, RedrivePolicy=redrive_to(new_queue("payments-dlq")[1], 5))
configure(given.fifo_queue.url, RedrivePolicy=redrive_to(new_queue("entries-dlq.fifo")[1], 5))
url, arn = new_queue("failed-events")
grant(given.topic_function.role_name, "sqs:SendMessage", arn)
lambda_.put_function_event_invoke_config(FunctionName=given.topic_function.name,
                                         DestinationConfig={"OnFailure": {"Destination": arn}})
grant(given.topic_function.role_name, "sqs:GetQueueAttributes", arn)
""",
)
wrong(
    "dlq-retention",
    "ten-days-on-the-source",
    "Poison must stay 7 days in the DLQ: its own retention of 8 days leaves 5 after the pause, whatever the source keeps.",
    TOOLS,
    """
configure(given.queue.url, MessageRetentionPeriod=str(10 * 86400))
configure(given.dlq.url, MessageRetentionPeriod=str(8 * 86400))
""",
)

TEXT_ON_CALL = 'sns.subscribe(TopicArn=given.topic.arn, Protocol="sms", Endpoint="+12025550101")\n'
ALARM = """
cloudwatch.put_metric_alarm(
    AlarmName=lab.name("dead-letters"), Namespace="AWS/SQS", MetricName="ApproximateNumberOfMessagesVisible",
    Dimensions=[{"Name": "QueueName", "Value": given.dlq.name}], Statistic="Maximum", Period=60, EvaluationPeriods=1,
    ComparisonOperator="GreaterThanThreshold", Threshold=0, TreatMissingData="notBreaching", AlarmActions=[given.topic.arn])
"""
wrong(
    "dlq-alarm",
    "pages-on-missing-data",
    "On-call must be left alone while the DLQ is empty: an idle queue stops reporting, and missing data pages them.",
    TEXT_ON_CALL,
    swap(ALARM, ('TreatMissingData="notBreaching"', "InsufficientDataActions=[given.topic.arn]")),
)
wrong(
    "dlq-alarm",
    "dlq-age-over-ten-minutes",
    "News must come within 10 minutes: the alarm waits until the oldest dead letter has been over 10 minutes old for three periods.",
    TEXT_ON_CALL,
    swap(
        ALARM,
        ("ApproximateNumberOfMessagesVisible", "ApproximateAgeOfOldestMessage"),
        ("Threshold=0", "Threshold=600"),
        ("EvaluationPeriods=1", "EvaluationPeriods=3"),
    ),
)
right(
    "dlq-alarm",
    "visible-plus-in-flight",
    "Metric math adds the DLQ's visible and in-flight messages, and texts on-call.",
    TEXT_ON_CALL,
    """
def depth(name, metric):
    return {"Id": name, "ReturnData": False, "MetricStat": {"Period": 60, "Stat": "Maximum", "Metric": {
        "Namespace": "AWS/SQS", "MetricName": metric, "Dimensions": [{"Name": "QueueName", "Value": given.dlq.name}]}}}

cloudwatch.put_metric_alarm(
    AlarmName=lab.name("dead-letters"), EvaluationPeriods=3, DatapointsToAlarm=1, Threshold=1,
    ComparisonOperator="GreaterThanOrEqualToThreshold", TreatMissingData="ignore", AlarmActions=[given.topic.arn],
    Metrics=[depth("seen", "ApproximateNumberOfMessagesVisible"), depth("held", "ApproximateNumberOfMessagesNotVisible"),
             {"Id": "total", "Expression": "seen + held", "ReturnData": True}])
""",
)

FIX = """
def handler(event, context):
    import json
    import re
    import ledger
    for record in event["Records"]:
        payment = json.loads(record["body"])
        text = str(payment["amount"])
        if not re.fullmatch("[0-9]+|[0-9]{1,3}(,[0-9]{3})+", text):
            raise ValueError(f"unreadable amount: {text}")
        ledger.record(payment | {"amount": int(text.replace(",", ""))})

def redrive(sqs, dlq_arn):
    sqs.start_message_move_task(SourceArn=dlq_arn, MaxNumberOfMessagesPerSecond=1)
"""
right(
    "fix-then-redrive",
    "strict-and-slow",
    "A strict pattern, and one message a second: 180 take three minutes.",
    FIX,
    DEPLOY,
)
wrong(
    "fix-then-redrive",
    "one-comma-only",
    'Each readable payment must be recorded: the pattern allows one comma, so "2,000,000" goes back to the DLQ.',
    swap(FIX, ("(,[0-9]{3})+", ",[0-9]{3}")),
    DEPLOY,
)
wrong(
    "fix-then-redrive",
    "dots-as-separators",
    'No amount may be guessed at: dots are stripped as commas are, so "12.50" is recorded as 1250.',
    swap(
        FIX, ('text = str(payment["amount"])', 'text = re.sub("[,.]", "", str(payment["amount"]))')
    ),
    DEPLOY,
)

# 05 · Fan-out

FAN_OUT = """
for queue in (given.inventory, given.payments, given.notifications):
    sources = [given.topic.arn] + ([given.other_topic.arn] if queue is given.notifications else [])
    sqs.set_queue_attributes(QueueUrl=queue.url, Attributes={"Policy": as_policy(
        {"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": "SQS:SendMessage", "Resource": queue.arn,
         "Condition": {"StringEquals": {"aws:SourceArn": sources}}})})
    sns.subscribe(TopicArn=given.topic.arn, Protocol="sqs", Endpoint=queue.arn)
"""
right(
    "fan-out",
    "anyone-from-these-topics",
    "A wildcard principal, narrowed to each queue's own list of topics.",
    FAN_OUT,
)
wrong(
    "fan-out",
    "shared-list-grows",
    "account-events must reach notifications alone: one list is appended to, so the queues set after it admit that topic too.",
    swap(
        FAN_OUT,
        (
            "for queue in (given.inventory, given.payments, given.notifications):",
            "sources = [given.topic.arn]\nfor queue in (given.inventory, given.notifications, given.payments):",
        ),
        ("sources = [given.topic.arn] + (", "sources += ("),
    ),
)

KEY = """
role = iam.get_role(RoleName=given.function.role_name)["Role"]["Arn"]
key = kms.create_key(Policy=as_policy(
    given.owner_statement,
    {"Effect": "Allow", "Principal": {"Service": "sns.amazonaws.com"},
     "Action": ["kms:GenerateDataKey*", "kms:Decrypt"], "Resource": "*"},
))["KeyMetadata"]["Arn"]
kms.create_grant(KeyId=key, GranteePrincipal=role, Operations=["Decrypt"])
kms.create_alias(AliasName="alias/" + lab.name("payments"), TargetKeyId=key)
sqs.set_queue_attributes(QueueUrl=given.queue.url, Attributes={"KmsMasterKeyId": "alias/" + lab.name("payments")})
"""
right(
    "encrypted-queue",
    "alias-and-grant",
    "The queue names the key by an alias, and the worker decrypts by a grant.",
    KEY,
)
wrong(
    "encrypted-queue",
    "sns-may-encrypt",
    "Orders must reach the queue: SNS has Encrypt and GenerateDataKey, but a sender also needs Decrypt.",
    swap(KEY, ('"kms:Decrypt"]', '"kms:Encrypt"]')),
)

wrong(
    "filters",
    "fraud-for-any-order-type",
    "Each event only where it is wanted: fraud-review takes any type that starts with order., so large shipments get in.",
    """
for name, types in [("payments", ["order.placed"]), ("notifications", ["order.placed", "order.shipped"])]:
    sns.set_subscription_attributes(SubscriptionArn=given.subscriptions[name], AttributeName="FilterPolicy",
                                    AttributeValue=json.dumps({"eventType": types}))
sns.subscribe(TopicArn=given.topic.arn, Protocol="sqs", Endpoint=given.fraud_review.arn, Attributes={
    "FilterPolicyScope": "MessageBody",
    "FilterPolicy": json.dumps({"eventType": [{"prefix": "order."}], "amount": [{"numeric": [">", 5000]}]})})
""",
)
wrong(
    "fifo-fan-out",
    "dedup-without-the-id",
    "Each payment must arrive: two of one account with the same amount share a deduplication id.",
    """
topic = sns.create_topic(Name=given.topic_name, Attributes={"FifoTopic": "true"})["TopicArn"]
for queue in (given.ledger, given.statements):
    sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=queue.arn)

def publish_payment(sns, topic_arn, payment):
    import json
    import uuid
    fingerprint = uuid.uuid5(uuid.NAMESPACE_OID, f"{payment['account']}:{payment['amount']}")
    sns.publish(TopicArn=topic_arn, Message=json.dumps(payment), MessageGroupId=payment["account"],
                MessageDeduplicationId=str(fingerprint))
""",
)

RIDES = """
dlq_url, dlq_arn = new_queue("safety-undelivered", MessageRetentionPeriod="691200")
configure(dlq_url, Policy=admits("sns", dlq_arn, given.topic.arn))
billing = {"status": ["completed"], "fare": [{"numeric": [">", 0]}]}
safety = {"$or": [{"top_speed": [120, {"numeric": [">", 120]}]}, {"sos": [True]}]}
for queue, wanted in [(given.billing, billing), (given.safety, safety)]:
    configure(queue.url, Policy=admits("sns", queue.arn, given.topic.arn))
    attributes = {"RawMessageDelivery": "true", "FilterPolicyScope": "MessageBody", "FilterPolicy": json.dumps(wanted)}
    if queue is given.safety:
        attributes["RedrivePolicy"] = json.dumps({"deadLetterTargetArn": dlq_arn})
    sns.subscribe(TopicArn=given.topic.arn, Protocol="sqs", Endpoint=queue.arn, Attributes=attributes)
"""
right(
    "ride-events",
    "exact-or-above",
    "The speed is matched as exactly 120, or above it.",
    TOOLS,
    RIDES,
)
wrong(
    "ride-events",
    "speed-needs-sos-false",
    "Every fast event must reach safety: the speed branch also asks for sos false, so one with no sos is dropped.",
    TOOLS,
    swap(RIDES, ('{"top_speed": [120,', '{"sos": [False], "top_speed": [120,')),
)
wrong(
    "ride-events",
    "sos-as-text",
    'Every SOS must reach safety: the text "true" does not match the JSON value true.',
    TOOLS,
    swap(RIDES, ("[True]", '["true"]')),
)

# 06 · Idempotency

PAY = """
def handler(event, context):
    import json
    import math
    import os
    import time
    import boto3
    import shop
    table = boto3.resource("dynamodb").Table(os.environ["TABLE"])
    refused = table.meta.client.exceptions.ConditionalCheckFailedException
    order = json.loads(event["Records"][0]["body"])
    key = {"id": order["id"]}
"""
wrong(
    "survive-duplicates",
    "hash-of-the-body",
    "Each order must be charged once: the key hashes the whole order, and a second sending has a new sent_at.",
    PAY
    + """
    import hashlib
    key = {"id": hashlib.sha256(json.dumps(order, sort_keys=True).encode()).hexdigest()}
    if "Item" not in table.get_item(Key=key, ConsistentRead=True):
        table.put_item(Item=key)
        shop.charge(order)
        shop.send_receipt(order)
""",
    DEPLOY,
)
wrong(
    "concurrent-copies",
    "write-then-read-back",
    "Each order gets one receipt: a copy that looked before the other wrote overwrites the owner, reads back its own name, and goes ahead too.",
    PAY
    + """
    if "Item" in table.get_item(Key=key, ConsistentRead=True):
        return
    table.put_item(Item=key | {"run": context.aws_request_id})
    if table.get_item(Key=key, ConsistentRead=True)["Item"]["run"] == context.aws_request_id:
        shop.charge(order, idempotency_key=order["id"])
        shop.send_receipt(order)
""",
    DEPLOY,
)
right(
    "concurrent-copies",
    "atomic-counter",
    "An atomic counter gives the number 1 to one copy only.",
    PAY
    + """
    seen = table.update_item(Key=key, UpdateExpression="ADD copies :one", ExpressionAttributeValues={":one": 1},
                             ReturnValues="UPDATED_NEW")["Attributes"]["copies"]
    if seen == 1:
        shop.charge(order)
        shop.send_receipt(order)
""",
    DEPLOY,
)

CLAIM = (
    PAY
    + """
    shop.charge(order, idempotency_key=order["id"])
    now = time.time()
    deadline = math.ceil(now + context.get_remaining_time_in_millis() / 1000)
    try:
        table.update_item(Key=key, UpdateExpression="SET lease_end = :deadline",
                          ConditionExpression="attribute_not_exists(id) OR lease_end < :now",
                          ExpressionAttributeValues={":deadline": deadline, ":now": int(now)})
    except refused:
        if table.get_item(Key=key, ConsistentRead=True)["Item"].get("finished"):
            return
        raise
    shop.send_receipt(order)
    table.update_item(Key=key, UpdateExpression="SET finished = :yes REMOVE lease_end", ExpressionAttributeValues={":yes": True})
"""
)
right(
    "crash-anywhere",
    "claim-only-the-receipt",
    "The provider's key guards the charge for a day, longer than any repeat; a lease guards only the receipt.",
    CLAIM,
    DEPLOY,
)
wrong(
    "crash-anywhere",
    "done-keeps-its-lease",
    "A receipt goes once when nothing fails: the done item keeps lease_end, so a later repeat takes it over.",
    swap(CLAIM, (" REMOVE lease_end", "")),
    DEPLOY,
)
wrong(
    "crash-anywhere",
    "provider-key-from-message-id",
    "Each order must be charged once: the provider's key is the message id, which is new when the app sends again.",
    swap(
        CLAIM, ('idempotency_key=order["id"]', 'idempotency_key=event["Records"][0]["messageId"]')
    ),
    DEPLOY,
)

TOP_UP = """
def handler(event, context):
    import json
    import os
    import boto3
    dynamodb = boto3.client("dynamodb")
    for record in event["Records"]:
        top_up = json.loads(record["body"])
        try:
            dynamodb.transact_write_items(TransactItems=[
                {"Update": {"TableName": os.environ["BALANCES"], "Key": {"account": {"S": top_up["account"]}},
                            "UpdateExpression": "ADD balance :n",
                            "ExpressionAttributeValues": {":n": {"N": str(top_up["amount"])}}}},
                {"Put": {"TableName": os.environ["TABLE"], "Item": {"id": {"S": top_up["id"]}},
                         "ConditionExpression": "attribute_not_exists(id)"}}])
        except dynamodb.exceptions.TransactionCanceledException:
            marker = dynamodb.get_item(TableName=os.environ["TABLE"], Key={"id": {"S": top_up["id"]}}, ConsistentRead=True)
            if "Item" not in marker:
                raise
"""
right(
    "top-ups",
    "reads-the-marker-after-a-cancel",
    "After any cancellation, it skips only if a consistent read finds the marker.",
    TOP_UP,
    DEPLOY,
)
wrong(
    "top-ups",
    "empty-answer-is-truthy",
    "Each top-up must be added: get_item's answer is never empty, so a cancellation for a conflict is taken for a repeat.",
    swap(TOP_UP, ('if "Item" not in marker:', "if not marker:")),
    DEPLOY,
)
wrong(
    "top-ups",
    "remembers-only-the-last",
    "Each top-up is added once: the account remembers only its last one, so a repeat that follows another top-up is added again.",
    """
def handler(event, context):
    import json
    import os
    import boto3
    table = boto3.resource("dynamodb").Table(os.environ["BALANCES"])
    for record in event["Records"]:
        top_up = json.loads(record["body"])
        try:
            table.update_item(Key={"account": top_up["account"]}, UpdateExpression="SET last_top_up = :id ADD balance :n",
                              ConditionExpression="attribute_not_exists(last_top_up) OR last_top_up <> :id",
                              ExpressionAttributeValues={":id": top_up["id"], ":n": top_up["amount"]})
        except table.meta.client.exceptions.ConditionalCheckFailedException:
            pass
""",
    DEPLOY,
)

# 07 · The order pipeline

CHECKOUT = """
def handler(event, context):
    import json
    import os
    import boto3
    try:
        order = json.loads(event["body"])
    except (TypeError, ValueError):
        order = None
    match order:
        case {"id": str(name), "amount": amount} if name and type(amount) is int and amount > 0:
            pass
        case _:
            return {"statusCode": 400}
    boto3.client("sns").publish(TopicArn=os.environ["TOPIC_ARN"], Message=json.dumps(order), MessageAttributes={
        "eventType": {"DataType": "String", "StringValue": "order.placed"}})
    return {"statusCode": 204}

lab.deploy(given.function.name, handler)
allow(given.function, ["sns:Publish"], given.topic.arn)
api = gateway.create_rest_api(name=lab.name("checkout"))
path = gateway.create_resource(restApiId=api["id"], parentId=api["rootResourceId"], pathPart="orders")
method = {"restApiId": api["id"], "resourceId": path["id"], "httpMethod": "ANY"}
gateway.put_method(**method, authorizationType="NONE")
gateway.put_integration(**method, type="AWS_PROXY", integrationHttpMethod="POST", uri=invocation_uri(given.function))
gateway.create_deployment(restApiId=api["id"], stageName="prod")
lambda_.add_permission(FunctionName=given.function.name, StatementId="api", Action="lambda:InvokeFunction",
                       Principal="apigateway.amazonaws.com", SourceArn=source_arn(api, given.function, "POST/orders"))
"""
right(
    "checkout-api",
    "any-method-and-204",
    "An ANY method, a 204, and a failed publish left to become a 502.",
    CHECKOUT,
)
wrong(
    "checkout-api",
    "true-is-an-int",
    "Anything else gets 400: an amount of true passes isinstance(int), and is published.",
    swap(CHECKOUT, ("type(amount) is int", "isinstance(amount, int)")),
)
wrong(
    "checkout-api",
    "drops-empty-fields",
    "An order is published with all its fields: those that are null, false, 0 or empty are dropped.",
    swap(CHECKOUT, ("json.dumps(order)", "json.dumps({k: v for k, v in order.items() if v})")),
)

PIPELINE = """
def each(event, work):
    import json
    failures = []
    for record in event["Records"]:
        try:
            work(json.loads(json.loads(record["body"])["Message"]))
        except Exception as error:
            print(repr(error))
            failures.append({"itemIdentifier": record["messageId"]})
    return {"batchItemFailures": failures}

def stock(event, context):
    import shop
    return each(event, shop.update_stock)

def tell(event, context):
    import shop
    return each(event, shop.notify_customer)

def pay(event, context):
    import math
    import os
    import time
    import boto3
    import shop
    table = boto3.resource("dynamodb").Table(os.environ["TABLE"])

    def work(order):
        key, now = {"id": order["id"]}, time.time()
        try:
            table.put_item(Item=key | {"lease_end": math.ceil(now + context.get_remaining_time_in_millis() / 1000)},
                           ConditionExpression="attribute_not_exists(id) OR lease_end < :now",
                           ExpressionAttributeValues={":now": int(now)})
        except table.meta.client.exceptions.ConditionalCheckFailedException:
            if "lease_end" in table.get_item(Key=key, ConsistentRead=True)["Item"]:
                raise
            return
        shop.charge(order, idempotency_key=order["id"])
        shop.send_receipt(order)
        table.put_item(Item=key)

    return each(event, work)

table = dynamodb.create_table(
    TableName=lab.name("paid"), KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}], BillingMode="PAY_PER_REQUEST",
    AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}])["TableDescription"]["TableArn"]
dynamodb.get_waiter("table_exists").wait(TableName=lab.name("paid"))
dlq_url, dlq_arn = new_queue("dead-letters")
for name, code, types in [("inventory", stock, None), ("payments", pay, ["order.placed"]),
                          ("notifications", tell, ["order.placed", "order.shipped"])]:
    url, arn = new_queue(name, VisibilityTimeout="120", RedrivePolicy=redrive_to(dlq_arn, 8))
    configure(url, Policy=admits("sns", arn, given.topic.arn))
    attributes = {"FilterPolicy": json.dumps({"eventType": types})} if types else {}
    sns.subscribe(TopicArn=given.topic.arn, Protocol="sqs", Endpoint=arn, Attributes=attributes)
    function = lab.deploy(lab.name(name + "-worker"), code, timeout=20, environment={"TABLE": lab.name("paid")}, include=[each])
    allow(function, ["dynamodb:PutItem", "dynamodb:GetItem"], table)
    lambda_.create_event_source_mapping(EventSourceArn=arn, FunctionName=function.name, BatchSize=5,
                                        FunctionResponseTypes=["ReportBatchItemFailures"], ScalingConfig={"MaximumConcurrency": 3})
"""
right(
    "order-pipeline",
    "envelopes-and-one-dlq",
    "Envelopes, one DLQ for all three queues, and capped pollers.",
    TOOLS,
    PIPELINE,
)
wrong(
    "order-pipeline",
    "no-right-to-read",
    "No good event may end in a DLQ: the role cannot GetItem, so every repeat of a finished order fails until it is dead-lettered.",
    TOOLS,
    swap(PIPELINE, (', "dynamodb:GetItem"', "")),
)
wrong(
    "order-pipeline",
    "inventory-takes-order-types",
    "Inventory gets everything: its prefix filter drops new types that do not begin with order.",
    TOOLS,
    swap(PIPELINE, ("stock, None", 'stock, [{"prefix": "order."}]')),
)
wrong(
    "order-pipeline",
    "one-event-an-order-a-batch",
    "Calls must be made for each event: a batch is thinned by order id, so a second event of one order is deleted untried.",
    TOOLS,
    swap(
        PIPELINE,
        ("failures = []", "failures, seen = [], set()"),
        (
            'work(json.loads(json.loads(record["body"])["Message"]))',
            """\
body = json.loads(json.loads(record["body"])["Message"])
            if body["id"] not in seen:
                work(body)
                seen.add(body["id"])""",
        ),
    ),
)
wrong(
    "order-pipeline",
    "mailer-failure-is-logged",
    "Each order gets its receipt: a mailer outage is only logged, and the order is marked done.",
    TOOLS,
    swap(
        PIPELINE,
        (
            "        shop.send_receipt(order)\n",
            """\
        try:
            shop.send_receipt(order)
        except shop.Unavailable:
            print("charged, but no receipt:", order["id"])
""",
        ),
    ),
)

# 08 · S3 notifications

RULE = """
def rule(prefix, suffix="", **destination):
    filters = [{"Name": name, "Value": value} for name, value in (("prefix", prefix), ("suffix", suffix)) if value]
    return destination | {"Events": ["s3:ObjectCreated:*"], "Filter": {"Key": {"FilterRules": filters}}}

def let_bucket_invoke():
    lambda_.add_permission(FunctionName=given.function.name, StatementId="bucket", Action="lambda:InvokeFunction",
                           Principal="s3.amazonaws.com", SourceArn=given.bucket.arn, SourceAccount=given.function.arn.split(":")[4])
"""
THUMBNAILS = """
def handler(event, context):
    import os
    from urllib.parse import unquote, unquote_plus
    import boto3
    import pictures
    s3 = boto3.client("s3")
    for record in event["Records"]:
        bucket, key = record["s3"]["bucket"]["name"], unquote_plus(record["s3"]["object"]["key"])
        photo = s3.get_object(Bucket=bucket, Key=key)["Body"].read()
        s3.put_object(Bucket=os.environ["THUMBNAILS"], Key=key, Body=pictures.shrink(photo))
"""
WIRE_PHOTOS = """
let_bucket_invoke()
notify(given.bucket, LambdaFunctionConfigurations=[rule("photos/", ".jpg", LambdaFunctionArn=given.function.arn)])
"""
wrong(
    "thumbnailer",
    "plus-replaced-after-decoding",
    "Every photo needs a thumbnail: pluses become spaces after decoding, so a name with a real plus is not found.",
    RULE,
    swap(
        THUMBNAILS,
        (
            'unquote_plus(record["s3"]["object"]["key"])',
            'unquote(record["s3"]["object"]["key"]).replace("+", " ")',
        ),
    ),
    DEPLOY,
    WIRE_PHOTOS,
)
wrong(
    "thumbnailer",
    "suffix-without-its-dot",
    "The function runs for nothing else: the suffix jpg also matches photos/1jpg and photos/1.mjpg.",
    RULE,
    THUMBNAILS,
    DEPLOY,
    swap(WIRE_PHOTOS, ('".jpg"', '"jpg"')),
)

INDEX = """
def handler(event, context):
    import json
    import os
    from urllib.parse import unquote_plus
    import boto3
    table = boto3.resource("dynamodb").Table(os.environ["TABLE"])
    for message in event["Records"]:
        for record in json.loads(message["body"]).get("Records", []):
            key, place = unquote_plus(record["s3"]["object"]["key"]), record["s3"]["object"]["sequencer"].zfill(40)
            live = record["eventName"].startswith("ObjectCreated")
            try:
                table.update_item(Key={"id": key}, UpdateExpression="SET #live = :live, heard = :place",
                                  ConditionExpression="NOT heard > :place", ExpressionAttributeNames={"#live": "live"},
                                  ExpressionAttributeValues={":live": live, ":place": place})
            except table.meta.client.exceptions.ConditionalCheckFailedException:
                continue
"""
right(
    "photo-index",
    "not-greater-than",
    "NOT heard > :place holds for a new item too, and a repeat writes the same again.",
    INDEX,
    DEPLOY,
)
wrong(
    "photo-index",
    "stale-event-ends-the-batch",
    "live must end up right: a stale event returns from the handler, and the rest of its batch is deleted unread.",
    swap(INDEX, ("                continue", "                return")),
    DEPLOY,
)
wrong(
    "photo-index",
    "time-as-the-order",
    "live must end up right: eventTime ties within one millisecond, and then the last message heard wins.",
    swap(INDEX, ('record["s3"]["object"]["sequencer"].zfill(40)', 'record["eventTime"]')),
    DEPLOY,
)

TWO_QUEUES = """
topic = sns.create_topic(Name=lab.name("uploads"))["TopicArn"]
sns.set_topic_attributes(TopicArn=topic, AttributeName="Policy", AttributeValue=admits("s3", topic, given.bucket.arn, "sns:Publish"))
notify(given.bucket, TopicConfigurations=[rule("photos/", TopicArn=topic)],
       QueueConfigurations=[{"QueueArn": given.takedowns.arn, "Events": ["s3:ObjectRemoved:*"]}])
for queue in (given.search, given.moderation):
    configure(queue.url, Policy=admits("sns", queue.arn, topic))
    sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=queue.arn, Attributes={"RawMessageDelivery": "true"})
"""
wrong(
    "two-queues",
    "takedowns-only-for-photos",
    "takedowns must hear of every deletion: its rule was rebuilt with the photos/ prefix.",
    TOOLS,
    RULE,
    swap(
        TWO_QUEUES,
        (
            '{"QueueArn": given.takedowns.arn, "Events"',
            'rule("photos/", QueueArn=given.takedowns.arn) | {"Events"',
        ),
    ),
)

SMALL = swap(
    THUMBNAILS,
    ('Bucket=os.environ["THUMBNAILS"], Key=key', 'Bucket=bucket, Key="small/" + key'),
    (
        "        photo = ",
        '        if key.split("/")[0] == "small":\n            continue\n        photo = ',
    ),
)
right(
    "break-the-loop",
    "guard-on-the-first-folder",
    "The rule stays, and a run for a key whose first folder is small returns without writing.",
    SMALL,
    DEPLOY,
)
wrong(
    "break-the-loop",
    "guard-on-any-folder",
    "A photo of any name needs its thumbnail: photos/small/a.jpg is taken for the function's own write.",
    swap(SMALL, ('key.split("/")[0] == "small"', '"small" in key.split("/")')),
    DEPLOY,
)

CHECKSUMS = """
def handler(event, context):
    import hashlib
    import json
    from urllib.parse import unquote_plus
    import boto3
    s3 = boto3.client("s3")
    for outer in event["Records"]:
        for record in json.loads(outer["Sns"]["Message"]).get("Records", []) if "Sns" in outer else [outer]:
            bucket, key = record["s3"]["bucket"]["name"], unquote_plus(record["s3"]["object"]["key"])
            body, digest = s3.get_object(Bucket=bucket, Key=key)["Body"], hashlib.sha256()
            for chunk in body.iter_chunks(1 << 20):
                digest.update(chunk)
            s3.put_object(Bucket=bucket, Key=key + ".sha256", Body=digest.hexdigest())

lab.deploy(given.function.name, handler)
topic = sns.create_topic(Name=lab.name("price-lists"))["TopicArn"]
sns.set_topic_attributes(TopicArn=topic, AttributeName="Policy", AttributeValue=admits("s3", topic, given.bucket.arn, "sns:Publish"))
let_bucket_invoke()
lambda_.add_permission(FunctionName=given.function.name, StatementId="topic", Action="lambda:InvokeFunction",
                       Principal="sns.amazonaws.com", SourceArn=topic)
notify(given.bucket, TopicConfigurations=[rule("inbox/", ".csv", TopicArn=topic)],
       LambdaFunctionConfigurations=[rule("inbox/", ".pdf", LambdaFunctionArn=given.function.arn)])
configure(given.imports.url, Policy=admits("sns", given.imports.arn, topic))
sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=given.imports.arn, Attributes={"RawMessageDelivery": "true"})
sns.subscribe(TopicArn=topic, Protocol="lambda", Endpoint=given.function.arn)
"""
right(
    "checksums",
    "two-routes-streamed",
    "Lists come through a topic and invoices directly; both are hashed in chunks.",
    TOOLS,
    RULE,
    CHECKSUMS,
)
wrong(
    "checksums",
    "hashes-the-first-chunk",
    "Files of any size need their checksum: only the first MiB is read, so a large file's is wrong.",
    TOOLS,
    RULE,
    swap(CHECKSUMS, ("for chunk in body.iter_chunks(1 << 20):", "if chunk := body.read(1 << 20):")),
)

# 09 · S3 to EventBridge

LARGE = """
s3.put_bucket_notification_configuration(Bucket=given.bucket.name, NotificationConfiguration={
    "EventBridgeConfiguration": {}, "QueueConfigurations": [{"QueueArn": given.takedowns.arn, "Events": ["s3:ObjectRemoved:*"]}]})
pattern = {"source": ["aws.s3"], "detail-type": ["Object Created"], "resources": [given.bucket.arn],
           "detail": {"object": {"key": [{"wildcard": "video/*"}], "size": [{"numeric": [">=", 5000001]}]}}}
events.put_rule(Name=lab.name("large"), EventPattern=json.dumps(pattern))
events.put_targets(Rule=lab.name("large"), Targets=[{
    "Id": "flow", "Arn": given.workflow_arn, "InputPath": "$.detail.object",
    "RoleArn": events_role("start-flow", "states:StartExecution", given.workflow_arn)}])
"""
right(
    "large-files",
    "resources-and-input-path",
    "Names the bucket in resources, and passes only the object to the workflow.",
    TOOLS,
    LARGE,
)
wrong(
    "large-files",
    "any-object-event",
    "Only new files may start it: with no detail-type, a restore of a large video matches too.",
    TOOLS,
    swap(LARGE, ('"detail-type": ["Object Created"], ', "")),
)

AUDIT = """
pattern = {"source": ["aws.s3"], "detail": {"bucket": {"name": [given.bucket.name]}}}
rule_arn = events.put_rule(Name=lab.name("audit"), EventPattern=json.dumps(pattern))["RuleArn"]
configure(given.audit.url, ContentBasedDeduplication="true", Policy=admits("events", given.audit.arn, rule_arn))
configure(given.undelivered.url, Policy=admits("events", given.undelivered.arn, rule_arn))
events.put_targets(Rule=lab.name("audit"), Targets=[{
    "Id": "audit", "Arn": given.audit.arn, "SqsParameters": {"MessageGroupId": "audit"},
    "DeadLetterConfig": {"Arn": given.undelivered.arn}}])
"""
wrong(
    "audit-queue",
    "only-the-bucket-and-key",
    "Every event must be delivered: cut down to its type and key, the same upload twice has one body, and deduplication drops the second.",
    TOOLS,
    swap(
        AUDIT,
        (
            '"Id": "audit", ',
            """"Id": "audit", "InputTransformer": {
        "InputPathsMap": {"kind": "$.detail-type", "key": "$.detail.object.key"},
        "InputTemplate": '{"detail-type": <kind>, "detail": {"object": {"key": <key>}}}'},
    """,
        ),
    ),
)

REPLAY = """
def handler(event, context):
    import os
    import boto3
    import pictures
    s3, key = boto3.client("s3"), event["detail"]["object"]["key"]
    photo = s3.get_object(Bucket=event["detail"]["bucket"]["name"], Key=key)["Body"].read()
    s3.put_object(Bucket=os.environ["THUMBNAILS"], Key=key, Body=pictures.shrink(photo))

lab.deploy(given.function.name, handler)
events.create_archive(ArchiveName=lab.name("uploads"), EventSourceArn=given.bus_arn, RetentionDays=0,
                      EventPattern=events.describe_rule(Name=given.rule_name)["EventPattern"])

def replay(events, archive_name, rule_name, broken_at, fixed_at):
    import uuid
    archive = events.describe_archive(ArchiveName=archive_name)
    events.start_replay(
        ReplayName=uuid.uuid4().hex, EventSourceArn=archive["ArchiveArn"], EventStartTime=broken_at, EventEndTime=fixed_at,
        Destination={"Arn": archive["EventSourceArn"], "FilterArns": [events.describe_rule(Name=rule_name)["Arn"]]})
"""
right(
    "replay-after-fix",
    "archive-of-the-rules-pattern",
    "Archives, for ever, just what the rule matches.",
    REPLAY,
)
wrong(
    "replay-after-fix",
    "replay-named-for-the-rule",
    "replay must work every time: its name is the same on each call, so the second is refused.",
    swap(REPLAY, ("uuid.uuid4().hex", 'f"redo-{rule_name}"')),
)

DASHCAMS = """
s3.put_bucket_notification_configuration(Bucket=given.bucket.name, NotificationConfiguration={"EventBridgeConfiguration": {}})

def make_rule(name, kind, about):
    pattern = {"source": ["aws.s3"], "detail-type": [kind], "detail": {"bucket": {"name": [given.bucket.name]}, "object": about}}
    return events.put_rule(Name=lab.name(name), EventPattern=json.dumps(pattern))["RuleArn"]

clips = make_rule("clips", "Object Created", {"key": [{"wildcard": "cars/*/crash/*.mp4"}], "size": [{"anything-but": 0}]})
gone = make_rule("gone", "Object Deleted", {"key": [{"wildcard": "cars/*/crash/*"}]})
url, arn = new_queue("undelivered")
configure(url, Policy=admits("events", arn, [clips, gone]))
net = {"DeadLetterConfig": {"Arn": arn}, "RetryPolicy": {"MaximumRetryAttempts": 0, "MaximumEventAgeInSeconds": 60}}
events.put_targets(Rule=lab.name("clips"), Targets=[net | {
    "Id": "flow", "Arn": given.workflow_arn, "RoleArn": events_role("start-flow", "states:StartExecution", given.workflow_arn)}])
events.put_targets(Rule=lab.name("gone"), Targets=[{
    "Id": "legal", "Arn": given.legal.arn, "DeadLetterConfig": {"Arn": arn},
    "RoleArn": events_role("tell-legal", "sqs:SendMessage", given.legal.arn)}])
"""
right(
    "dashcams",
    "no-retries-and-roles",
    "No retries before the DLQ, anything-but 0 for the size, and a role for each target.",
    TOOLS,
    DASHCAMS,
)
wrong(
    "dashcams",
    "legal-hears-of-clips-only",
    "legal must hear of any deleted file in a crash folder: its pattern asks for .mp4.",
    TOOLS,
    swap(DASHCAMS, ('"cars/*/crash/*"', '"cars/*/crash/*.mp4"')),
)
wrong(
    "dashcams",
    "dlq-admits-the-other-rule",
    "An undelivered clip must be set aside: the DLQ admits only the rule for deletions.",
    TOOLS,
    swap(DASHCAMS, ("[clips, gone]", "gone")),
)

# 10 · CloudTrail

WATCH = """
def watch(name, pattern, target, region=None, state="ENABLED"):
    client = boto3.client("events", region_name=region)
    arn = client.put_rule(Name=lab.name(name), EventPattern=json.dumps(pattern), State=state)["RuleArn"]
    client.put_targets(Rule=lab.name(name), Targets=[{"Id": "target"} | target])
    return arn

def call(service, name, **detail):
    return {"source": [f"aws.{service}"], "detail": {"eventName": [name], **detail}}

READS = "ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS"
"""
STOP = """
def handler(event, context):
    import boto3
    made = (event["detail"].get("responseElements") or {}).get("instancesSet", {}).get("items", [])
    if not made:
        return
    ec2 = boto3.client("ec2")
    for reservation in ec2.describe_instances(InstanceIds=[item["instanceId"] for item in made])["Reservations"]:
        for instance in reservation["Instances"]:
            tags = {tag["Key"]: tag.get("Value") for tag in instance.get("Tags", [])}
            if "Owner" not in tags:
                ec2.stop_instances(InstanceIds=[instance["InstanceId"]])

lab.deploy(given.function.name, handler)
arn = watch("launches", call("ec2", "RunInstances"), {"Arn": given.function.arn})
lambda_.add_permission(FunctionName=given.function.name, StatementId="rule", Action="lambda:InvokeFunction",
                       Principal="events.amazonaws.com", SourceArn=arn)
"""
right(
    "stop-untagged",
    "asks-ec2-for-the-tags",
    "Reads each new instance's tags from EC2, and passes over a failed launch.",
    WATCH,
    STOP,
)
wrong(
    "stop-untagged",
    "empty-owner-is-none",
    "Owner may have any value: an instance whose Owner is empty is stopped.",
    WATCH,
    swap(STOP, ('"Owner" not in tags', 'not tags.get("Owner")')),
)

wrong(
    "every-region",
    "root-in-any-service",
    "Nothing else may alert: the root pattern has no source, so the root user's everyday calls are reported too.",
    WATCH,
    """
cloudtrail.update_trail(Name=given.trail.name, IsMultiRegionTrail=True)
home = {"Arn": events.describe_event_bus()["Arn"], "RoleArn": given.forwarder.arn}
watch("tables", call("dynamodb", "DeleteTable"), home, "eu-west-1")
for name, pattern in [("users", call("iam", "CreateUser")), ("root", {"detail": {"userIdentity": {"type": ["Root"]}}})]:
    watch(name, pattern, home, "us-east-1")
    watch(name, pattern, {"Arn": given.topic.arn})
""",
)
wrong(
    "read-only-call",
    "name-as-a-prefix",
    "Other tables must send no email: the prefix also matches card-numbers-archive.",
    WATCH,
    """
watch("decoy", call("dynamodb", "DescribeTable", requestParameters={"tableName": [{"prefix": lab.name("card-numbers")}]}),
      {"Arn": given.topic.arn}, state=READS)
""",
)

BY_HAND = """
cloudtrail.create_trail(Name=lab.name("audit"), S3BucketName=given.bucket.name, IsMultiRegionTrail=True, IncludeGlobalServiceEvents=True)
cloudtrail.start_logging(Name=lab.name("audit"))
on_call = {"Arn": given.topic.arn, "RoleArn": events_role("alert", "sns:Publish", given.topic.arn)}
bus = events.describe_event_bus()["Arn"]
person = {"userIdentity": {"type": [{"anything-but": ["AssumedRole"]}]}}
watch("keys", call("kms", "ScheduleKeyDeletion", **person), on_call)
watch("secrets", call("secretsmanager", "GetSecretValue", **person), on_call, state=READS)
watch("access", call("iam", "CreateAccessKey", **person), on_call)
watch("access", call("iam", "CreateAccessKey"), {"Arn": bus, "RoleArn": events_role("forward", "events:PutEvents", bus)}, "us-east-1")
"""
right(
    "by-hand",
    "roles-and-filter-at-home",
    "Publishes by a role, forwards every CreateAccessKey, and tests the caller at home.",
    TOOLS,
    WATCH,
    BY_HAND,
)
wrong(
    "by-hand",
    "one-caller-type",
    "The root user's calls must be reported: only IAMUser is matched.",
    TOOLS,
    WATCH,
    swap(BY_HAND, ('[{"anything-but": ["AssumedRole"]}]', '["IAMUser"]')),
)
wrong(
    "by-hand",
    "trail-logs-writes-only",
    "GetSecretValue must be reported: the rule opts in to reads, but the trail logs only writes.",
    TOOLS,
    WATCH,
    BY_HAND,
    'cloudtrail.put_event_selectors(TrailName=lab.name("audit"), EventSelectors=[{"ReadWriteType": "WriteOnly", "IncludeManagementEvents": True}])',
)

# 11 · API Gateway to Kinesis

PUBLISH_API = 'apigateway.create_deployment(restApiId=given.api.id, stageName="prod")\n'
KINESIS = """
grant(given.role.name, "kinesis:PutRecord", given.stream.arn)
template = '''#set($rider = $input.path('$.riderId'))
{"StreamARN": "%s", "PartitionKey": "rider/$rider", "Data": "$util.base64Encode($input.json('$'))"}''' % given.stream.arn
apigateway.put_integration(
    **given.method, type="AWS", integrationHttpMethod="POST", credentials=given.role.arn, passthroughBehavior="NEVER",
    uri=f"arn:aws:apigateway:{apigateway.meta.region_name}:kinesis:action/PutRecord", requestTemplates={"application/json": template})
apigateway.put_integration_response(**given.method, statusCode="200")
"""
right(
    "kinesis-integration",
    "by-arn-with-a-variable",
    "Names the stream by its ARN, and keys by a prefixed rider.",
    TOOLS,
    swap(KINESIS, ("$input.json('$')", "$input.body")),
    PUBLISH_API,
)
wrong(
    "kinesis-integration",
    "escapes-before-encoding",
    "Each ping must be stored whole: it is escaped before Base64, so the record has backslashes and is no longer its JSON.",
    TOOLS,
    swap(KINESIS, ("$input.json('$')", "$util.escapeJavaScript($input.body)")),
    PUBLISH_API,
)

right(
    "honest-answers",
    "failure-is-the-default",
    "Only a 2xx from Kinesis gives 200, and the default response is 503.",
    """
apigateway.put_integration_response(**given.method, statusCode="200", selectionPattern="2[0-9][0-9]")
apigateway.put_method_response(**given.method, statusCode="503")
apigateway.put_integration_response(**given.method, statusCode="503")
""",
    PUBLISH_API,
)
wrong(
    "honest-answers",
    "400-and-500-only",
    "No 2xx for what was not stored: a 503 from Kinesis falls to the default 200.",
    """
for ours, theirs in [("429", "4[0-9][0-9]"), ("500", "500")]:
    apigateway.put_method_response(**given.method, statusCode=ours)
    apigateway.put_integration_response(**given.method, statusCode=ours, selectionPattern=theirs)
""",
    PUBLISH_API,
)
wrong(
    "survive-the-peak",
    "rider-and-ping-as-key",
    "Each rider's pings must be in one shard: the key also holds the ping's id.",
    """
kinesis.update_shard_count(StreamName=given.stream.name, TargetShardCount=4, ScalingType="UNIFORM_SCALING")
template = '''{"StreamName": "%s", "PartitionKey": "$input.path('$.riderId')-$input.path('$.id')",
"Data": "$util.base64Encode($input.body)"}''' % given.stream.name
apigateway.update_integration(**given.method, patchOperations=[
    {"op": "replace", "path": "/requestTemplates/application~1json", "value": template}])
""",
    PUBLISH_API,
)

ARCHIVE = """
firehose.create_delivery_stream(
    DeliveryStreamName=lab.name("archive"), DeliveryStreamType="KinesisStreamAsSource",
    KinesisStreamSourceConfiguration={"KinesisStreamARN": given.stream.arn, "RoleARN": given.firehose_role.arn},
    ExtendedS3DestinationConfiguration={
        "BucketARN": given.bucket.arn, "RoleARN": given.firehose_role.arn, "CompressionFormat": "GZIP",
        "Prefix": "pings/day=!{timestamp:yyyy-MM-dd}/", "ErrorOutputPrefix": "errors/!{firehose:error-output-type}/",
        "BufferingHints": {"IntervalInSeconds": 30, "SizeInMBs": 128}, "FileExtension": ".json.gz",
        "ProcessingConfiguration": {"Enabled": True, "Processors": [{"Type": "AppendDelimiterToRecord"}]}})
"""
right(
    "readable-files",
    "gzip-by-day",
    "GZIP files that end in .json.gz, under a dated prefix.",
    ARCHIVE,
)
wrong(
    "readable-files",
    "gzip-named-json",
    "A GZIP file's name must end in .gz: the extension .json replaces it.",
    swap(ARCHIVE, ('".json.gz"', '".json"')),
)

wrong(
    "api-to-queue",
    "only-400-and-5xx-mapped",
    "No 2xx for what was not stored: SQS's 403, when the queue refuses the sender, falls to the default 200.",
    """
api = apigateway.create_rest_api(name=lab.name("orders"))
path = apigateway.create_resource(restApiId=api["id"], parentId=api["rootResourceId"], pathPart="orders")
method = {"restApiId": api["id"], "resourceId": path["id"], "httpMethod": "POST"}
apigateway.put_method(**method, authorizationType="NONE")
region, account = given.queue.arn.split(":")[3:5]
apigateway.put_integration(
    **method, type="AWS", integrationHttpMethod="POST", credentials=given.role.arn, passthroughBehavior="NEVER",
    uri=f"arn:aws:apigateway:{region}:sqs:path/{account}/{given.queue.name}",
    requestParameters={"integration.request.header.Content-Type": "'application/x-www-form-urlencoded'"},
    requestTemplates={"application/json": "Action=SendMessage&MessageBody=$util.urlEncode($input.body)"})
for status, pattern in [("200", ""), ("400", "400"), ("500", "5[0-9][0-9]")]:
    apigateway.put_method_response(**method, statusCode=status)
    apigateway.put_integration_response(**method, statusCode=status, selectionPattern=pattern)
apigateway.create_deployment(restApiId=api["id"], stageName="prod")
""",
)
