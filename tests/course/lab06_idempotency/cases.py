import textwrap

from tests.course.attempts import Cases, handler

IMPORTS = """import json, os, time, uuid
import boto3, shop
table = boto3.resource("dynamodb").Table(os.environ["TABLE"])
Refused = table.meta.client.exceptions.ConditionalCheckFailedException"""


def each_order(body):
    loop = 'for record in event["Records"]:\n    order = json.loads(record["body"])\n'
    loop += '    key = {"id": order["id"]}\n'
    return handler(loop + textwrap.indent(textwrap.dedent(body), "    "), IMPORTS)


NO_DEDUPLICATION = each_order("""
    shop.charge(order)
    shop.send_receipt(order)
""")
KEY_ALONE = NO_DEDUPLICATION.replace("charge(order", "charge(order, order['id']")
READ_THEN_WRITE = each_order("""
    if "Item" not in table.get_item(Key=key, ConsistentRead=True):
        table.put_item(Item=key)
        shop.charge(order)
        shop.send_receipt(order)
""")
READ_WORK_WRITE = each_order("""
    if "Item" not in table.get_item(Key=key, ConsistentRead=True):
        shop.charge(order)
        shop.send_receipt(order)
        table.put_item(Item=key)
""")
RECORD_THEN_CHARGE = each_order("""
    try:
        table.put_item(Item=key, ConditionExpression="attribute_not_exists(id)")
    except Refused:
        continue
    shop.charge(order, idempotency_key=order["id"])
    shop.send_receipt(order)
""")
POWERTOOLS = '''
lab.deploy(given.function.name, """
import os
import shop
from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType
from aws_lambda_powertools.utilities.batch import process_partial_response
from aws_lambda_powertools.utilities.idempotency import DynamoDBPersistenceLayer
from aws_lambda_powertools.utilities.idempotency import IdempotencyConfig, idempotent_function

processor = BatchProcessor(EventType.SQS)
store = DynamoDBPersistenceLayer(table_name=os.environ["TABLE"])
config = IdempotencyConfig(event_key_jmespath="powertools_json(body).id")

@idempotent_function(data_keyword_argument="record", persistence_store=store, config=config)
def pay(record):
    shop.charge(record.json_body, idempotency_key=record.json_body["id"])
    shop.send_receipt(record.json_body)

def handler(event, context):
    config.register_lambda_context(context)
    return process_partial_response(event, pay, processor, context)
""")
'''
BY_MESSAGE_ID = ('{"id": order["id"]}', '{"id": record["messageId"]}')

duplicates = Cases("survive-duplicates")
duplicates.right("record after the work", READ_WORK_WRITE)
duplicates.right("a conditional write", RECORD_THEN_CHARGE)
duplicates.right("Powertools", POWERTOOLS)
duplicates.wrong("no deduplication", "no-deduplication", "charged twice", NO_DEDUPLICATION)
duplicates.wrong("the provider's key alone", "key-alone", "sent a receipt twice", KEY_ALONE)
duplicates.wrong(
    "a set in memory",
    "no-deduplication",
    "fresh environment",
    each_order("""
        seen = vars(shop).setdefault("seen", set())
        if order["id"] not in seen:
            seen.add(order["id"])
            shop.charge(order)
            shop.send_receipt(order)
    """),
)
duplicates.wrong(
    "keyed on the message id", "message-id-key", "new messageId", duplicates.edited(BY_MESSAGE_ID)
)
duplicates.wrong(
    "keyed on the customer",
    "shared-key",
    "`c-17`, had already been used",
    duplicates.edited(('{"id": order["id"]}', '{"id": order["customer"]}')),
)
duplicates.wrong(
    "a write with no condition",
    "no-condition",
    "no ConditionExpression",
    RECORD_THEN_CHARGE.replace(', ConditionExpression="attribute_not_exists(id)"', ""),
)
duplicates.wrong(
    "the refusal is not caught",
    "repeat-fails",
    "is a success",
    RECORD_THEN_CHARGE.replace("continue", "raise"),
)
duplicates.wrong(
    "no receipt",
    "not-done",
    "shop.send_receipt",
    duplicates.edited(("shop.send_receipt(order)", "pass")),
)

copies = Cases("concurrent-copies")
copies.right("Powertools", POWERTOOLS)
copies.right(
    "an atomic counter",
    each_order("""
        counted = table.update_item(
            Key=key, UpdateExpression="ADD arrivals :one", ExpressionAttributeValues={":one": 1},
            ReturnValues="UPDATED_NEW",
        )
        if counted["Attributes"]["arrivals"] == 1:
            shop.charge(order)
            shop.send_receipt(order)
    """),
)
copies.right(
    "a transaction",
    each_order("""
        put = {"TableName": table.name, "Item": key}
        put["ConditionExpression"] = "attribute_not_exists(id)"
        try:
            table.meta.client.transact_write_items(TransactItems=[{"Put": put}])
        except table.meta.client.exceptions.TransactionCanceledException:
            continue
        shop.charge(order)
        shop.send_receipt(order)
    """),
)
copies.wrong("read then write", "read-then-write", "both copies looked", READ_THEN_WRITE)
copies.wrong("read, work, write", "read-then-write", "before the work", READ_WORK_WRITE)
copies.wrong(
    "no deduplication", "no-deduplication", "SQS delivered order-3 again", NO_DEDUPLICATION
)
copies.wrong("the message id", "message-id-key", "work's own id", copies.edited(BY_MESSAGE_ID))

crash = Cases("crash-anywhere")
KEY = ', idempotency_key=order["id"]'
EXPIRY = " OR claimed_until < :now"
TAKE_OVER = """if table.get_item(Key=key)["Item"].get("claimed_until", now) >= now:
                raise
            table.put_item(Item=key | {"claimed_until": deadline})  #"""
FOR_A_DAY = POWERTOOLS.replace('.id")', '.id", expires_after_seconds=86_400)')
crash.right("Powertools", FOR_A_DAY)
crash.wrong("Powertools, forgetting in an hour", "done-taken-over", "after 1 hour", POWERTOOLS)
crash.right(
    "updates, a status, and a listed failure",
    handler(
        """
        failures = []
        for record in event["Records"]:
            order, now = json.loads(record["body"]), int(time.time())
            try:
                table.update_item(
                    Key={"id": "pay#" + order["id"]},
                    UpdateExpression="SET phase = :busy, lease = :end",
                    ConditionExpression="attribute_not_exists(id) OR phase = :busy AND lease < :t",
                    ExpressionAttributeValues={":busy": "busy", ":end": now + 120, ":t": now},
                    ReturnValuesOnConditionCheckFailure="ALL_OLD",
                )
                shop.charge(order, "charge-" + order["id"])
                shop.send_receipt(order)
                table.put_item(Item={"id": "pay#" + order["id"], "phase": "done"})
            except Refused as refusal:
                if refusal.response["Item"]["phase"]["S"] != "done":
                    failures.append({"itemIdentifier": record["messageId"]})
            except shop.Unavailable:
                failures.append({"itemIdentifier": record["messageId"]})
        return {"batchItemFailures": failures}
        """,
        IMPORTS,
    ),
)
crash.right(
    "charge by key first, and claim only the receipt",
    crash.edited(
        (f"        shop.charge(order{KEY})\n", ""),
        ("        try:\n", f"        shop.charge(order{KEY})\n        try:\n"),
    ),
)
crash.wrong("no deduplication", "no-deduplication", "charged twice", NO_DEDUPLICATION)
crash.wrong("the provider's key alone", "key-alone", "shop.send_receipt takes no key", KEY_ALONE)
crash.wrong("read then write", "read-then-write", "a second copy ran while", READ_THEN_WRITE)
crash.wrong(
    "charge then record",
    "charge-then-record",
    "killed after charging order-",
    crash.edited((KEY, "")),
)
crash.wrong(
    "record then charge",
    "record-then-charge",
    "killed after writing order-15 to the table",
    RECORD_THEN_CHARGE,
)
crash.wrong(
    "a claim that never expires",
    "claim-never-expires",
    "ran out of receives",
    crash.edited((EXPIRY, ""), ('ExpressionAttributeValues={":now": now},', "")),
)
crash.wrong(
    "the message id",
    "message-id-key",
    "new messageId",
    crash.edited(BY_MESSAGE_ID, (KEY, ', idempotency_key=record["messageId"]')),
)
crash.wrong(
    "a fresh key for each attempt",
    "unstable-key",
    "different idempotency key",
    crash.edited((KEY, ", idempotency_key=context.aws_request_id")),
)
crash.wrong(
    "a claim that has always expired",
    "claim-taken-over",
    "held the claim",
    crash.edited(('{"claimed_until": deadline}', '{"claimed_until": now - 1}')),
)
crash.wrong(
    "a long claim taken for done",
    "claim-taken-for-done",
    "fail the message",
    crash.edited(("raise  #", "continue  #"), ("// 1000 + 2", "// 1000 + 300")),
)
crash.wrong(
    "the provider's failure swallowed",
    "swallowed",
    "neither raised nor listed",
    crash.edited(
        (
            f"        shop.charge(order{KEY})\n",
            f"        try:\n            shop.charge(order{KEY})\n"
            "        except shop.Unavailable:\n            continue\n",
        )
    ),
)
crash.wrong(
    "Powertools with no context",
    "claim-never-expires",
    "still standing",
    FOR_A_DAY.replace("config.register_lambda_context(context)", "pass"),
)
crash.wrong(
    "Powertools with no provider key",
    "charge-then-record",
    "charged twice",
    FOR_A_DAY.replace(', idempotency_key=record.json_body["id"]', ""),
)
crash.wrong(
    "a reserved word",
    "call-fails",
    "reserved keyword: until",
    crash.edited(("claimed_until", "until")),
)
crash.wrong(
    "the message id for the provider alone",
    "message-id-key",
    "and the app sent order-",
    crash.edited((KEY, ', idempotency_key=record["messageId"]')),
)
crash.wrong(
    "a claim of two seconds",
    "claim-taken-over",
    "took 9.1 seconds",
    crash.edited(("now + context.get_remaining_time_in_millis() // 1000 + 2", "now + 2")),
)
crash.wrong(
    "a timestamp in the key",
    "unstable-record-key",
    "never met the first one's record",
    crash.edited(('{"id": order["id"]}', '{"id": order["id"] + order["sent_at"]}')),
)
crash.wrong(
    "a finished item keeps its deadline",
    "done-taken-over",
    "the first run had finished",
    crash.edited(('{"done": True}', '{"done": True, "claimed_until": deadline}')),
)
crash.wrong(
    "a claim that outlasts half the receives",
    "claim-never-expires",
    "the retry was killed",
    crash.edited(("// 1000 + 2", "// 1000 + 320")),
)
crash.wrong(
    "a takeover with no condition",
    "no-condition",
    "a second copy ran while the retry",
    crash.edited(
        (EXPIRY, ""),
        ('ExpressionAttributeValues={":now": now},', ""),
        ("raise  #", TAKE_OVER),
    ),
)
copies.wrong(
    "a transaction that leans on its token",
    "client-token",
    "same ClientRequestToken",
    each_order("""
        put = {"TableName": table.name, "Item": key}
        put["ConditionExpression"] = "attribute_not_exists(id)"
        try:
            table.meta.client.transact_write_items(
                TransactItems=[{"Put": put}], ClientRequestToken=order["id"]
            )
        except table.meta.client.exceptions.TransactionCanceledException:
            continue
        shop.charge(order)
        shop.send_receipt(order)
    """),
)
copies.wrong(
    "a call that is not modelled, with its error swallowed",
    "not-modelled",
    "inconclusive",
    each_order("""
        try:
            table.meta.client.put_resource_policy(ResourceArn=table.name, Policy="{}")
        except Exception:
            continue
    """),
)

copies.right(
    "a PartiQL insert",
    each_order("""
        try:
            table.meta.client.execute_statement(
                Statement=f'''INSERT INTO "{table.name}" VALUE {{'id': ?}}''',
                Parameters=[order["id"]],
            )
        except table.meta.client.exceptions.DuplicateItemException:
            continue
        shop.charge(order)
        shop.send_receipt(order)
    """),
)
duplicates.wrong(
    "a PartiQL select that is eventually consistent",
    "stale-read",
    "no ConsistentRead",
    each_order("""
        asked = f'SELECT * FROM "{table.name}" WHERE id = ?'
        if table.meta.client.execute_statement(Statement=asked, Parameters=[order["id"]])["Items"]:
            continue
        table.put_item(Item={"id": order["id"]})
        shop.charge(order)
        shop.send_receipt(order)
    """),
)
duplicates.wrong(
    "an eventually consistent read",
    "stale-read",
    "no ConsistentRead",
    duplicates.edited((", ConsistentRead=True", "")),
)

top_ups = Cases("top-ups")


def crediting(*steps):
    setting = """
        dynamodb = boto3.resource("dynamodb")
        balances, table = (dynamodb.Table(os.environ[name]) for name in ("BALANCES", "TABLE"))
        top_up = json.loads(event["Records"][0]["body"])
        account, key = {"account": top_up["account"]}, {"id": top_up["id"]}
        amount = top_up["amount"]
    """
    return handler("".join(map(textwrap.dedent, (setting, *steps))), "import json, os, boto3")


ADD = """
    balances.update_item(
        Key=account, UpdateExpression="ADD balance :n", ExpressionAttributeValues={":n": amount}
    )
"""
MARK = """
    try:
        table.put_item(Item=key, ConditionExpression="attribute_not_exists(id)")
    except table.meta.client.exceptions.ConditionalCheckFailedException:
        return
"""
IN_THE_ITEM = """
    try:
        balances.update_item(
            Key=account,
            UpdateExpression="ADD balance :n, applied :ids",
            ConditionExpression="NOT contains(applied, :id)",
            ExpressionAttributeValues={":n": amount, ":ids": {key["id"]}, ":id": key["id"]},
        )
    except table.meta.client.exceptions.ConditionalCheckFailedException:
        return
"""
top_ups.right("the ids in the balance's own item", crediting(IN_THE_ITEM))
top_ups.wrong("mark, then add", "runs-disagree", "(refused by its condition)", crediting(MARK, ADD))
top_ups.wrong(
    "add, then mark",
    "runs-disagree",
    "credited twice",
    crediting('if "Item" in table.get_item(Key=key, ConsistentRead=True): return', ADD, MARK),
)
top_ups.wrong(
    "keyed by the message",
    "runs-disagree",
    "the app sent",
    top_ups.edited(('top_up["id"]', 'record["messageId"]')),
)
top_ups.wrong(
    "keyed by the account",
    "runs-disagree",
    "for acct-7",
    top_ups.edited(('top_up["id"]', 'top_up["account"]')),
)
top_ups.wrong(
    "set, not added",
    "wrong-state",
    "from 7 to 25",
    top_ups.edited(("ADD balance :", "SET balance = :")),
)
top_ups.wrong(
    "a repeat raises",
    "repeat-fails",
    "top-ups-dlq",
    top_ups.edited(('!= "ConditionalCheckFailed"', '!= ""')),
)
top_ups.wrong(
    "every error swallowed",
    "swallowed",
    "UpdateItem call failed",
    crediting(
        IN_THE_ITEM.replace(
            "table.meta.client.exceptions.ConditionalCheckFailedException", "Exception"
        )
    ),
)
top_ups.wrong(
    "every cancellation taken for a repeat",
    "swallowed",
    "clashed with another write",
    top_ups.edited(('!= "ConditionalCheckFailed"', '== ""')),
)

TODAY = '__import__("time").strftime(" %Y-%m-%d")'
duplicates.wrong(
    "today's date in the key",
    "unstable-record-key",
    "the date changed at midnight",
    duplicates.edited(('order["id"]}', f'order["id"] + {TODAY}}}')),
)
copies.wrong(
    "the date of sending in the key",
    "unstable-record-key",
    "the date changed at midnight",
    copies.edited(('order["id"]}', 'order["id"] + order["sent_at"][:10]}')),
)
crash.wrong(
    "today's date in the provider's key alone",
    "unstable-key",
    "the date changed at midnight",
    crash.edited((KEY, f"{KEY} + {TODAY}")),
)
crash.wrong(
    "the hour of sending in the provider's key alone",
    "unstable-key",
    "the date changed at midnight",
    crash.edited((KEY, f'{KEY} + order["sent_at"][:13]')),
)
top_ups.wrong(
    "today's date in the marker",
    "runs-disagree",
    "the date changed at midnight",
    top_ups.edited(('top_up["id"]', f'top_up["id"] + {TODAY}')),
)

CASES = [duplicates, copies, crash, top_ups]
