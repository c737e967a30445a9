from tests.course.attempts import Cases, handler

PUBLISH_CHANGE = 'sns.publish(TopicArn=os.environ["TOPIC"], Message=json.dumps(change))'
FROM_THE_START = 'StartingPosition="TRIM_HORIZON"'


def mapped_with(**settings):
    return FROM_THE_START, f"{FROM_THE_START}, **{settings}"


def filtered(pattern):
    criteria = f'{{"Filters": [{{"Pattern": json.dumps({pattern})}}]}}'
    return FROM_THE_START, f"{FROM_THE_START}, FilterCriteria={criteria}"


def on_failure(line):
    guarded = f"try:\n            {PUBLISH_CHANGE}\n        except Exception:\n            {line}"
    return PUBLISH_CHANGE, guarded


UNMAPPED = "lambda_.create_event_source_mapping(", "dict("
REPORTING = mapped_with(FunctionResponseTypes=["ReportBatchItemFailures"])
LISTING = on_failure(
    'return {"batchItemFailures": [{"itemIdentifier": record["dynamodb"]["SequenceNumber"]}]}'
)
NO_TEST_FOR_REMOVE = 'record["eventName"] == "REMOVE"', "False"

relay = Cases("relay-changes")
relay.right(
    "a filter, and a partial response",
    relay.edited(
        NO_TEST_FOR_REMOVE, filtered({"eventName": ["INSERT", "MODIFY"]}), REPORTING, LISTING
    ),
)
relay.wrong(
    "a batch whose answer is not read",
    "not-published",
    "under Failed",
    relay.edited(
        ("sns.publish(", "sns.publish_batch("),
        (
            "Message=json.dumps(change)",
            'PublishBatchRequestEntries=[{"Id": "a", "Message": json.dumps(change)}]',
        ),
    ),
)
relay.wrong(
    "only a batch's last failure listed",
    "swallowed",
    "was down for 10 minutes",
    relay.edited(
        REPORTING,
        (
            '    for record in event["Records"]:',
            '    failed = []\n    for record in event["Records"]:',
        ),
        on_failure('failed = [{"itemIdentifier": record["dynamodb"]["SequenceNumber"]}]'),
        ("\n\n\nlab.deploy", '\n    return {"batchItemFailures": failed}\n\n\nlab.deploy'),
    ),
)
relay.wrong("no mapping", "no-mapping", "no enabled mapping", relay.edited(UNMAPPED))
relay.wrong(
    "no stream",
    "no-stream",
    "orders has no stream",
    relay.edited(
        UNMAPPED,
        ("dynamodb.update_table(", "dict("),
        ('["TableDescription"]["LatestStreamArn"]', ""),
    ),
)
relay.wrong("keys only", "relay-fails", "no image", relay.edited(('"NEW_IMAGE"', '"KEYS_ONLY"')))
relay.wrong(
    "a deletion raises", "relay-fails", "blocks orders/stream", relay.edited(NO_TEST_FOR_REMOVE)
)
relay.wrong(
    "the version as text", "wrong-event", '"version": "1"', relay.edited(("int(image", "(image"))
)
relay.wrong("errors swallowed", "swallowed", "moved past", relay.edited(on_failure("continue")))
relay.wrong(
    "a list that nobody reads", "list-ignored", "ReportBatchItemFailures", relay.edited(LISTING)
)
relay.wrong(
    "three retries", "given-up", "4 times", relay.edited(mapped_with(MaximumRetryAttempts=3))
)
relay.wrong(
    "inserts alone", "filtered-out", "MODIFY", relay.edited(filtered({"eventName": ["INSERT"]}))
)
relay.wrong(
    "it reads the table and not the image",
    "not-published",
    "published only",
    relay.edited(
        (
            'record["dynamodb"]["NewImage"]',
            'boto3.client("dynamodb").get_item(TableName="orders", '
            'Key=record["dynamodb"]["Keys"])["Item"]',
        )
    ),
)


def each_change(body):
    return handler(
        'table = boto3.resource("dynamodb").Table(os.environ["TABLE"])\n'
        'for record in event["Records"]:\n    change = json.loads(record["body"])\n'
        + "".join(f"    {line}\n" for line in body),
        "import json, os, boto3",
    )


newest = Cases("newest-wins")
newest.right(
    "PartiQL",
    each_change(
        [
            "client, values = table.meta.client, [change[k] for k in ('status', 'version', 'id')]",
            "item = \"{'status': ?, 'version': ?, 'id': ?}\"",
            "try:",
            "    insert = f'INSERT INTO \"{table.name}\" VALUE {item}'",
            "    client.execute_statement(Statement=insert, Parameters=values)",
            "except client.exceptions.DuplicateItemException:",
            "    sql = f'UPDATE \"{table.name}\" SET status=?, version=? WHERE id=? AND version<?'",
            "    try:",
            "        client.execute_statement(Statement=sql, Parameters=[*values, values[1]])",
            "    except client.exceptions.ConditionalCheckFailedException:",
            "        pass",
        ]
    ),
)
newest.wrong(
    "no condition", "last-to-arrive", "old news", each_change(["table.put_item(Item=change)"])
)
newest.wrong(
    "a look and then a write",
    "look-then-write",
    "compare in the write",
    each_change(
        [
            'old = table.get_item(Key={"id": change["id"]}, ConsistentRead=True).get("Item", {})',
            'if old.get("version", 0) < change["version"]:',
            "    table.put_item(Item=change)",
        ]
    ),
)
newest.wrong(
    "no first write",
    "never-first",
    "attribute_not_exists",
    newest.edited(("attribute_not_exists(id) OR ", "")),
)
newest.wrong(
    "no first write, with an Attr",
    "never-first",
    "if `version < 9`",
    each_change(
        [
            'older = boto3.dynamodb.conditions.Attr("version").lt(change["version"])',
            "try:",
            "    table.put_item(Item=change, ConditionExpression=older)",
            "except table.meta.client.exceptions.ConditionalCheckFailedException:",
            "    pass",
        ]
    ),
)
newest.wrong(
    "only the very next version",
    "wrong-comparison",
    "the newest",
    newest.edited(
        ("version < :new", "version = :new"), ('change["version"]}', 'change["version"] - 1}')
    ),
)
newest.wrong(
    "only a new status",
    "wrong-comparison",
    "should be packed, at version 12",
    newest.edited(
        ('OR version < :new",', 'OR version < :new AND #s <> :s",'),
        ('change["version"]}', 'change["version"], ":s": change["status"]}'),
        ("Item=change,", 'Item=change, ExpressionAttributeNames={"#s": "status"},'),
    ),
)
newest.wrong(
    "version 1 taken for the first to come",
    "wrong-comparison",
    "at version 1",
    newest.edited(
        ('change["version"]}', 'change["version"] if change["version"] > 1 else 1e6}'),
        ("1e6", "10**6"),
    ),
)

BY_TTL = 'record.get("userIdentity", {}).get("principalId") == "dynamodb.amazonaws.com"'
carts = Cases("abandoned-carts")
carts.right(
    "a filter",
    carts.edited(
        (BY_TTL, "True"),
        ('"OLD_IMAGE"', '"NEW_AND_OLD_IMAGES"'),
        filtered({"userIdentity": {"type": ["Service"]}}),
    ),
)
carts.wrong(
    "every deletion",
    "false-event",
    "(bought)",
    carts.edited((BY_TTL, 'record["eventName"] == "REMOVE"')),
)
carts.wrong(
    "every deletion after its time",
    "false-event",
    "bought after its time",
    carts.edited(
        (
            BY_TTL,
            'record["eventName"] == "REMOVE" and record["dynamodb"]["ApproximateCreationDateTime"]'
            ' > int(record["dynamodb"]["OldImage"]["forget_at"]["N"])',
        )
    ),
)
carts.wrong(
    "the API's spelling",
    "not-published",
    "REMOVE by TTL",
    carts.edited(('"principalId"', '"PrincipalId"')),
)
carts.wrong(
    "the API's spelling in a filter",
    "filtered-out",
    "spells that userIdentity.type, and capitals count",
    carts.edited(filtered({"userIdentity": {"Type": ["Service"]}})),
)
carts.wrong(
    "a batch judged by its first record",
    "not-published",
    "at the last moment",
    carts.edited(
        (
            'in event["Records"]:',
            'in event["Records"] if "userIdentity" in event["Records"][0] else []:',
        )
    ),
)
carts.wrong(
    "TTL turned off",
    "no-ttl",
    "time to live",
    carts.edited() + "lab.wait(hours=2)\ndynamodb.update_time_to_live(TableName='carts', "
    "TimeToLiveSpecification={'Enabled': False, 'AttributeName': 'forget_at'})",
)
carts.wrong("new images", "relay-fails", "no image", carts.edited(('"OLD_IMAGE"', '"NEW_IMAGE"')))
carts.wrong(
    "the stream that was disabled",
    "old-stream",
    "new ARN",
    "old = table_of(given.table).latest_stream_arn\n"
    + carts.edited(("EventSourceArn=stream_arn", "EventSourceArn=old")),
)

STEPS = '[{"Put": save}, {"Update": take}, {"Put": announce}]'
PUBLISH = 'boto3.client("sns").publish(TopicArn=os.environ["TOPIC"], Message=event)'
WITHOUT_THE_OUTBOX = (STEPS, '[{"Put": save}, {"Update": take}]'), ("taking, _ =", "taking =")
LAST_LINE = '        raise\n    return {"placed": True}'
THE_ORDERS_STREAM = "TableName=given.outbox.name", "TableName=given.orders.name"
KEPT_EVENT = 'record["dynamodb"]["NewImage"]["event"]["S"]'
OUTBOX_TTL = (
    '"event": event}',
    '"event": event, "until": int(__import__("time").time()) + 7 * 86400}',
)
TTL_ON = (
    "dynamodb.update_time_to_live(TableName=given.outbox.name, "
    'TimeToLiveSpecification={"Enabled": True, "AttributeName": "until"})\n'
)


def afterwards(line):
    return LAST_LINE, f'        raise\n    {line}\n    return {{"placed": True}}'


kitchen = Cases("kitchen-orders")
kitchen.right(
    "the event kept in the order's own item",
    kitchen.edited(
        *WITHOUT_THE_OUTBOX,
        THE_ORDERS_STREAM,
        ("    try:\n", '    save["Item"] = order | {"event": event}\n    try:\n'),
        ('record["eventName"] == "INSERT"', '"event" in record["dynamodb"].get("NewImage", {})'),
    ),
)
kitchen.wrong(
    "a publish after the transaction",
    "two-writes",
    "never got its event",
    kitchen.edited(*WITHOUT_THE_OUTBOX, afterwards(PUBLISH), UNMAPPED),
)
kitchen.wrong(
    "the outbox written afterwards",
    "two-writes",
    "was killed",
    kitchen.edited(*WITHOUT_THE_OUTBOX, afterwards("dynamodb.put_item(**announce)")),
)
kitchen.wrong(
    "a publish before the transaction",
    "event-first",
    "cannot be taken back",
    kitchen.edited(("    try:\n", f"    {PUBLISH}\n    try:\n")),
)
kitchen.wrong(
    "every insert in the orders' stream",
    "false-event",
    "imported by the back office",
    kitchen.edited(
        THE_ORDERS_STREAM,
        (KEPT_EVENT, 'str(record["dynamodb"]["NewImage"]["id"]["S"])'),
        (
            "Message=message",
            """Message='{"id": "%s", "type": "order.placed", "dish": "ramen", "quantity": %s}'"""
            ' % (message, record["dynamodb"]["NewImage"]["quantity"]["N"])',
        ),
    ),
)
kitchen.wrong(
    "any cancellation means sold out",
    "writer",
    "with 10 portions left",
    kitchen.edited(("        raise\n", '        return {"placed": False}\n')),
)
kitchen.wrong(
    "any reason on the order means a repeat",
    "writer",
    "its item in meal-orders",
    kitchen.edited(('saving == "ConditionalCheckFailed"', 'saving != "None"')),
)
kitchen.wrong(
    "after a conflict, only the stock is read",
    "writer",
    "yet it is in meal-orders",
    kitchen.edited(
        (
            "        raise\n",
            '        stock = dynamodb.get_item(TableName="stock", Key=take["Key"])["Item"]\n'
            '        if stock["portions"] < order["quantity"]:\n'
            '            return {"placed": False}\n'
            "        raise\n",
        )
    ),
)
kitchen.wrong(
    "sold out once its tries are used up",
    "writer",
    "with 10 portions left",
    kitchen.edited(
        ("def take_order(order, context):", "def take_order(order, context, tries=3):"),
        (
            "        raise\n",
            '        return take_order(order, None, tries - 1) if tries else {"placed": False}\n',
        ),
    ),
)
kitchen.wrong(
    "the stock's refusal read first",
    "writer",
    "[ConditionalCheckFailed, ConditionalCheckFailed",
    kitchen.edited(
        ('saving == "ConditionalCheckFailed"', 'saving != "None" == taking'),
        (
            '(saving, taking) == ("None", "ConditionalCheckFailed")',
            'taking == "ConditionalCheckFailed"',
        ),
    ),
)
kitchen.wrong(
    "no condition on the order",
    "writer",
    "left 6 portions of 10, with 2 ordered",
    kitchen.edited(('"ConditionExpression": "attribute_not_exists(id)",', "")),
)
kitchen.wrong(
    "a TTL that the relay does not expect",
    "relay-fails",
    "REMOVE by TTL",
    TTL_ON + kitchen.edited(OUTBOX_TTL, ('record["eventName"] == "INSERT"', "True")),
)
kitchen.wrong(
    "a look at the stock, and no condition on it",
    "writer",
    "took the portions sold to 12",
    kitchen.edited(
        ('"ConditionExpression": "portions >= :quantity",', ""),
        (
            "    try:\n",
            '    mine = dynamodb.get_item(TableName=save["TableName"], Key={"id": order["id"]})\n'
            '    stock = dynamodb.get_item(TableName=take["TableName"], Key=take["Key"])["Item"]\n'
            '    if stock["portions"] < order["quantity"]:\n'
            '        return {"placed": "Item" in mine}\n'
            "    try:\n",
        ),
    ),
)
kitchen.wrong(
    "its stream disabled afterwards",
    "stream-gone",
    "outbox/stream, which has been disabled",
    kitchen.edited()
    + 'dynamodb.update_table(TableName="outbox", StreamSpecification={"StreamEnabled": False})',
)
kitchen.wrong(
    "the outbox deleted",
    "no-such-table",
    "the table outbox",
    kitchen.edited() + 'dynamodb.delete_table(TableName="outbox")',
)
kitchen.wrong("no mapping", "no-mapping", "outbox/stream", kitchen.edited(UNMAPPED))

CASES = [relay, newest, carts, kitchen]
