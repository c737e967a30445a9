"""Labs 12, 13, 14, 16, 17, 18 and 19: model-written and model-labelled from the blank notebooks alone."""

from tests.course.corpus.writing import Answers, swap

ANSWERS = Answers()


def wrong(exercise, name, why, *parts):
    ANSWERS.add(exercise, f"i-{name}", False, why, *parts)


def right(exercise, name, why, *parts):
    ANSWERS.add(exercise, f"i-{name}", True, why, *parts)


def deploying(text, function="given.function.name", bucket=False):
    """Code that deploys a module's text, with the scene's bucket as BUCKET if asked."""
    prefix = 'f"BUCKET = {given.bucket.name!r}" + ' if bucket else ""
    return f"lab.deploy({function}, {prefix}{text!r})\n"


# Lab 12

CLI_QUEUE = r"""%%aws
DLQ_URL=$(aws sqs create-queue --queue-name "$DLQ" --attributes MessageRetentionPeriod=1209600 --query QueueUrl --output text)
DLQ_ARN=$(aws sqs get-queue-attributes --queue-url "$DLQ_URL" --attribute-names QueueArn --query Attributes.QueueArn --output text)
URL=$(aws sqs create-queue --queue-name "$QUEUE" --attributes VisibilityTimeout=60 --query QueueUrl --output text)
ARN=$(aws sqs get-queue-attributes --queue-url "$URL" --attribute-names QueueArn --query Attributes.QueueArn --output text)
aws sqs set-queue-attributes --queue-url "$URL" --attributes '{"RedrivePolicy": "{\"deadLetterTargetArn\": \"'"$DLQ_ARN"'\", \"maxReceiveCount\": \"5\"}"}'
aws lambda create-event-source-mapping --function-name "$FUNCTION" --event-source-arn "$ARN" --function-response-types ReportBatchItemFailures
"""
wrong(
    "cli-queue",
    "retention-on-the-source",
    "Poison must be kept until it is 14 days old: the retention is on the source, and the DLQ has 4 days.",
    swap(
        CLI_QUEUE,
        (" --attributes MessageRetentionPeriod=1209600", ""),
        ("VisibilityTimeout=60", "VisibilityTimeout=60,MessageRetentionPeriod=1209600"),
    ),
)
wrong(
    "cli-queue",
    "batch-of-one-no-opt-in",
    "Poison must be tried 5 times and kept: without the opt-in the handler's report is ignored, and it is deleted.",
    swap(CLI_QUEUE, ("--function-response-types ReportBatchItemFailures", "--batch-size 1")),
)
right(
    "cli-queue",
    "window-and-long-visibility",
    "A batching window and a longer visibility timeout change neither the 5 tries nor the 14 days.",
    swap(
        CLI_QUEUE,
        ("VisibilityTimeout=60", "VisibilityTimeout=300,ReceiveMessageWaitTimeSeconds=20"),
        (
            "--function-response-types",
            "--batch-size 25 --maximum-batching-window-in-seconds 5 --function-response-types",
        ),
    ),
)

CLI_MAY_SEND = r"""%%aws
aws iam put-role-policy --role-name "$ROLE" --policy-name failures --policy-document '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sqs:SendMessage", "Resource": "'"$FAILED_ARN"'"}]}'
"""
wrong(
    "cli-async",
    "second-put-drops-the-age",
    "No payment may be handled after 1 hour: the second put replaces the first, so the age is 6 hours again.",
    CLI_MAY_SEND
    + r"""aws lambda put-function-event-invoke-config --function-name "$FUNCTION" --maximum-event-age-in-seconds 3600
aws lambda put-function-event-invoke-config --function-name "$FUNCTION" --maximum-retry-attempts 1 --destination-config "OnFailure={Destination=$FAILED_ARN}"
""",
)
wrong(
    "cli-async",
    "age-in-minutes",
    "A good payment may be set aside only after 1 hour of trouble: an age of 60 is a minute, so a short throttle gives it up.",
    CLI_MAY_SEND
    + r"""aws lambda put-function-event-invoke-config --function-name "$FUNCTION" --maximum-retry-attempts 1 --maximum-event-age-in-seconds 60 --destination-config "OnFailure={Destination=$FAILED_ARN}"
""",
)
right(
    "cli-async",
    "function-dlq-put-then-update",
    "The function's own DLQ keeps what Lambda gives up on, and an update leaves the earlier setting alone.",
    CLI_MAY_SEND
    + r"""aws lambda update-function-configuration --function-name "$FUNCTION" --dead-letter-config "TargetArn=$FAILED_ARN"
aws lambda put-function-event-invoke-config --function-name "$FUNCTION" --maximum-retry-attempts 1
aws lambda update-function-event-invoke-config --function-name "$FUNCTION" --maximum-event-age-in-seconds 3600
""",
)

CLI_FILTER = r"""%%aws
SUB=$(aws sns subscribe --topic-arn "$TOPIC_ARN" --protocol sqs --notification-endpoint "$FRAUD_ARN" --attributes RawMessageDelivery=true --return-subscription-arn --query SubscriptionArn --output text)
aws sns set-subscription-attributes --subscription-arn "$SUB" --attribute-name FilterPolicy --attribute-value '{"amount": [{"numeric": [">=", 5001]}]}'
aws sns set-subscription-attributes --subscription-arn "$SUB" --attribute-name FilterPolicyScope --attribute-value MessageBody
"""
right(
    "cli-filter",
    "from-5001-set-afterwards",
    "For whole amounts, 5,001 or more is over 5,000.",
    CLI_FILTER,
)
wrong(
    "cli-filter",
    "over-5001",
    "Each payment over 5,000 must arrive: the bound excludes 5,000 twice over, and 5,001 is lost.",
    swap(CLI_FILTER, ('">="', '">"')),
)

CLI_BUCKET = r"""%%aws
aws lambda add-permission --function-name "$FUNCTION_ARN" --statement-id bucket --action lambda:InvokeFunction --principal s3.amazonaws.com --source-arn "$BUCKET_ARN" --source-account "$ACCOUNT"
aws s3api put-bucket-notification-configuration --bucket "$BUCKET" --notification-configuration '{"EventBridgeConfiguration": {}, "LambdaFunctionConfigurations": [{"LambdaFunctionArn": "'"$FUNCTION_ARN"'", "Events": ["s3:ObjectCreated:*"], "Filter": {"Key": {"FilterRules": [{"Name": "prefix", "Value": "incoming/"}]}}}]}'
"""
wrong(
    "cli-bucket",
    "no-multipart",
    "It must run for every object created under incoming/: an upload in parts is not among the events.",
    swap(
        CLI_BUCKET,
        (
            '"s3:ObjectCreated:*"',
            '"s3:ObjectCreated:Put", "s3:ObjectCreated:Post", "s3:ObjectCreated:Copy"',
        ),
    ),
)
wrong(
    "cli-bucket",
    "starred-source-arn",
    "No other bucket may invoke it: the star, meant for the objects, admits any bucket whose name begins alike.",
    swap(CLI_BUCKET, ('"$BUCKET_ARN"', '"${BUCKET_ARN}*"')),
)
right(
    "cli-bucket",
    "four-events-by-name",
    "The four named events are all the ways of creating an object.",
    swap(
        CLI_BUCKET,
        (
            '"s3:ObjectCreated:*"',
            '"s3:ObjectCreated:Put", "s3:ObjectCreated:Post", '
            '"s3:ObjectCreated:Copy", "s3:ObjectCreated:CompleteMultipartUpload"',
        ),
    ),
)

CLI_RULE = r"""%%aws
aws cloudtrail start-logging --name "$TRAIL"
ALERTER=$(aws iam create-role --role-name alerter --query Role.Arn --output text --assume-role-policy-document '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"Service": "events.amazonaws.com"}, "Action": "sts:AssumeRole"}]}')
aws iam put-role-policy --role-name alerter --policy-name publish --policy-document '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sns:Publish", "Resource": "'"$TOPIC_ARN"'"}]}'
aws events put-rule --name "$RULE" --event-pattern '{"detail": {"eventSource": ["dynamodb.amazonaws.com"], "eventName": ["DeleteTable"]}}'
aws events put-targets --rule "$RULE" --targets "Id=on-call,Arn=$TOPIC_ARN,RoleArn=$ALERTER"
"""
right(
    "cli-rule",
    "role-and-event-source",
    "The target's role may publish, and eventSource names the service.",
    CLI_RULE,
)
wrong(
    "cli-rule",
    "iam-users-only",
    "Each DeleteTable must be reported: the pattern, copied from a sample, misses those that a role makes.",
    swap(CLI_RULE, ('"eventName":', '"userIdentity": {"type": ["IAMUser"]}, "eventName":')),
)

CLI_DEPLOY = 'aws apigateway create-deployment --rest-api-id "$API" --stage-name prod\n'
CLI_API = r"""%%aws
URI="arn:aws:apigateway:${REGION}:kinesis:action/PutRecord"
TEMPLATE='{\"StreamName\": \"'"$STREAM"'\", \"PartitionKey\": $input.json(\"$.riderId\"), \"Data\": \"$util.base64Encode($input.body)\"}'
TEMPLATES='{"application/json": "'"$TEMPLATE"'"}'
aws apigateway put-integration --rest-api-id "$API" --resource-id "$RESOURCE" --http-method POST --type AWS --integration-http-method POST --uri "$URI" --credentials "$ROLE_ARN" --request-templates "$TEMPLATES"
aws apigateway put-integration-response --rest-api-id "$API" --resource-id "$RESOURCE" --http-method POST --status-code 200
"""
CLI_ERRORS = r"""aws apigateway put-method-response --rest-api-id "$API" --resource-id "$RESOURCE" --http-method POST --status-code 503
aws apigateway put-integration-response --rest-api-id "$API" --resource-id "$RESOURCE" --http-method POST --status-code 503 --selection-pattern '[45]\d\d'
"""
wrong(
    "cli-stream",
    "only-400-and-500",
    "No 2xx for what was not stored: a 503 from Kinesis matches no pattern, and is answered 200.",
    CLI_API + swap(CLI_ERRORS, (r"[45]\d\d", "[45]00")) + CLI_DEPLOY,
)
wrong(
    "cli-stream",
    "errors-never-deployed",
    "5xx when Kinesis is full: the error response is added after the deployment, so prod still answers 200.",
    CLI_API + CLI_DEPLOY + CLI_ERRORS,
)

wrong(
    "cli-clean-up",
    "mapping-left",
    "The account must be empty: the mapping is only disabled, and outlives its function.",
    """
    c = boto3.client
    for m in c("lambda").list_event_source_mappings()["EventSourceMappings"]:
        c("lambda").update_event_source_mapping(UUID=m["UUID"], Enabled=False)
    for rule in c("events").list_rules()["Rules"]:
        ids = [t["Id"] for t in c("events").list_targets_by_rule(Rule=rule["Name"])["Targets"]]
        c("events").remove_targets(Rule=rule["Name"], Ids=ids)
        c("events").delete_rule(Name=rule["Name"])
    for trail in c("cloudtrail").describe_trails()["trailList"]:
        c("cloudtrail").delete_trail(Name=trail["Name"])
    c("apigateway").delete_rest_api(restApiId=given.API)
    for bucket in boto3.resource("s3").buckets.all():
        for item in bucket.objects.all():
            item.delete()
        bucket.delete()
    for topic in c("sns").list_topics()["Topics"]:
        c("sns").delete_topic(TopicArn=topic["TopicArn"])
    for url in c("sqs").list_queues()["QueueUrls"]:
        c("sqs").delete_queue(QueueUrl=url)
    for name in c("kinesis").list_streams()["StreamNames"]:
        c("kinesis").delete_stream(StreamName=name)
    for function in c("lambda").list_functions()["Functions"]:
        c("lambda").delete_function(FunctionName=function["FunctionName"])
    for group in c("logs").describe_log_groups()["logGroups"]:
        c("logs").delete_log_group(logGroupName=group["logGroupName"])
    iam = c("iam")
    for name in [role["RoleName"] for role in iam.list_roles()["Roles"]]:
        for policy in iam.list_role_policies(RoleName=name)["PolicyNames"]:
            iam.delete_role_policy(RoleName=name, PolicyName=policy)
        for policy in iam.list_attached_role_policies(RoleName=name)["AttachedPolicies"]:
            iam.detach_role_policy(RoleName=name, PolicyArn=policy["PolicyArn"])
        iam.delete_role(RoleName=name)
    """,
)

# Lab 13

GRANT = """
def grant(function, actions, arns):
    statement = {"Effect": "Allow", "Action": actions, "Resource": arns}
    boto3.client("iam").put_role_policy(
        RoleName=function.role_name, PolicyName="repair",
        PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [statement]}))


def admit(url, arn, service, source):
    statement = {"Effect": "Allow", "Principal": {"Service": service + ".amazonaws.com"},
                 "Action": "sqs:SendMessage", "Resource": arn,
                 "Condition": {"ArnEquals": {"aws:SourceArn": source}}}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": policy})
"""
PARTIAL = 'lambda_.update_event_source_mapping(UUID=given.mapping_uuid, FunctionResponseTypes=["ReportBatchItemFailures"])\n'
REPORTS = """
import json

import ledger


def handler(event, context):
    failures = []
    for record in event["Records"]:
        try:
            ledger.record(json.loads(record["body"]))
        except (ledger.LedgerError, ValueError):
            failures.append({"itemIdentifier": record["messageId"]})
    return {"batchItemFailures": failures}
"""
wrong(
    "incident-1",
    "twenty-tries-of-ten-minutes",
    "Poison must be set aside within 3 hours: 20 receives, 10 minutes apart, take 200 minutes.",
    """
    dlq = sqs.create_queue(QueueName=lab.name("payments-dlq"), Attributes={"MessageRetentionPeriod": "1209600"})["QueueUrl"]
    redrive = json.dumps({"deadLetterTargetArn": lab.arn(dlq), "maxReceiveCount": 20})
    sqs.set_queue_attributes(QueueUrl=given.queue.url, Attributes={"RedrivePolicy": redrive})
    """,
)
wrong(
    "incident-2",
    "stops-as-on-a-stream",
    "Each good top-up must be recorded: it stops at a failure and lists only that, so those after it are deleted.",
    deploying(swap(REPORTS, ('["messageId"]})\n', '["messageId"]})\n            break\n'))),
    PARTIAL,
)
right(
    "incident-2",
    "deletes-by-hand-then-raises",
    "Each success is deleted at once, so the raise brings back only the failures.",
    """
    def handler(event, context):
        import json
        import os

        import boto3
        import ledger

        sqs, failed = boto3.client("sqs"), 0
        for record in event["Records"]:
            try:
                ledger.record(json.loads(record["body"]))
            except (ledger.LedgerError, ValueError):
                failed += 1
                continue
            region, account, name = record["eventSourceARN"].split(":")[3:]
            url = f"https://sqs.{region}.amazonaws.com/{account}/{name}"
            sqs.delete_message(QueueUrl=url, ReceiptHandle=record["receiptHandle"])
        if failed:
            raise RuntimeError(f"{failed} top-ups failed")


    lab.deploy(given.function.name, handler)
    """,
)
wrong(
    "incident-3",
    "batches-outlast-the-timeout",
    "Each payout must be recorded once: several large ones in a batch pass the 120 seconds, and the recorded ones come again.",
    deploying(REPORTS),
    'sqs.set_queue_attributes(QueueUrl=given.queue.url, Attributes={"VisibilityTimeout": "725"})\n',
    PARTIAL,
    "lambda_.update_event_source_mapping(UUID=given.mapping_uuid, BatchSize=10, MaximumBatchingWindowInSeconds=5)",
)
right(
    "incident-3",
    "handler-extends-visibility",
    "Each run hides its one message for longer than the run can last, before it calls the ledger.",
    GRANT,
    """
    def handler(event, context):
        import json

        import boto3
        import ledger

        [record] = event["Records"]
        region, account, name = record["eventSourceARN"].split(":")[3:]
        boto3.client("sqs").change_message_visibility(
            QueueUrl=f"https://sqs.{region}.amazonaws.com/{account}/{name}",
            ReceiptHandle=record["receiptHandle"], VisibilityTimeout=180)
        ledger.record(json.loads(record["body"]))


    grant(given.function, "sqs:ChangeMessageVisibility", given.queue.arn)
    lab.deploy(given.function.name, handler)
    """,
)
ENTRIES = """
import json
import re

import ledger


def mend(entry):
    if isinstance(entry.get("amount"), str):
        entry["amount"] = json.loads(entry["amount"])
    return entry


def handler(event, context):
    for record in event["Records"]:
        ledger.record(json.loads(record["body"], object_hook=mend))
"""
right(
    "incident-4",
    "object-hook",
    "A text amount is parsed with its sign, and a failure still holds the group.",
    deploying(ENTRIES),
)
wrong(
    "incident-4",
    "digits-only",
    "Each entry must be recorded with its amount: keeping only the digits turns the new app's debits into credits.",
    deploying(
        swap(ENTRIES, ('json.loads(entry["amount"])', 'int(re.sub("[^0-9]", "", entry["amount"]))'))
    ),
)
wrong(
    "incident-5",
    "five-tries-a-minute-apart",
    "An outage of 5 minutes must heal: the fifth and last try comes after 4, so good refunds are dead-lettered.",
    """
    redrive = json.dumps({"deadLetterTargetArn": given.dlq.arn, "maxReceiveCount": 5})
    sqs.set_queue_attributes(QueueUrl=given.queue.url, Attributes={"RedrivePolicy": redrive, "VisibilityTimeout": "60"})
    """,
)
KEPT = """
url = sqs.create_queue(QueueName=lab.name("unpushed"), Attributes={"MessageRetentionPeriod": "1209600"})["QueueUrl"]
grant(given.function, "sqs:SendMessage", lab.arn(url))
lambda_.update_function_configuration(FunctionName=given.function.name, DeadLetterConfig={"TargetArn": lab.arn(url)})
"""
right(
    "incident-6",
    "function-dlq-of-its-own",
    "The function's DLQ keeps failed runs after the default retries, and the subscription's keeps failed deliveries.",
    GRANT,
    KEPT,
    'admit(given.dlq.url, given.dlq.arn, "sns", given.topic.arn)',
)
wrong(
    "incident-6",
    "net-moved-not-added",
    "Each update that cannot be pushed must be kept: with the subscription's DLQ gone, a missing function loses them.",
    GRANT,
    KEPT,
    """
    sns.unsubscribe(SubscriptionArn=given.subscription_arn)
    sns.subscribe(TopicArn=given.topic.arn, Protocol="lambda", Endpoint=given.function.arn)
    """,
)
wrong(
    "incident-7",
    "sqs-managed-encryption",
    "payments must stay encrypted under a key of ours: SQS's own encryption lets orders in, and is no such key.",
    """
    sqs.set_queue_attributes(QueueUrl=given.payments.url, Attributes={"KmsMasterKeyId": ""})
    sqs.set_queue_attributes(QueueUrl=given.payments.url, Attributes={"SqsManagedSseEnabled": "true"})
    """,
)
MODERATION = """
arn = lambda_.get_function_configuration(FunctionName=given.deploy.name)["Environment"]["Variables"]["QUEUE_ARN"]
url = sqs.get_queue_url(QueueName=arn.split(":")[-1])["QueueUrl"]
config = s3.get_bucket_notification_configuration(Bucket=given.bucket.name)
del config["ResponseMetadata"]
s3.put_bucket_notification_configuration(
    Bucket=given.bucket.name, NotificationConfiguration=config | {"EventBridgeConfiguration": {}})
pattern = {"source": ["aws.s3"], "detail-type": ["Object Created"], "resources": [given.bucket.arn],
           "detail": {"object": {"key": [{"wildcard": "photos/*"}]}}}
rule = events.put_rule(Name=lab.name("photos"), EventPattern=json.dumps(pattern))["RuleArn"]
admit(url, arn, "events", rule)
target = {"Id": "moderators", "Arn": arn}
if arn.endswith(".fifo"):
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"ContentBasedDeduplication": "true"})
    target["SqsParameters"] = {"MessageGroupId": "photos"}
events.put_targets(Rule=lab.name("photos"), Targets=[target])
"""
right(
    "incident-8",
    "resources-and-wildcard",
    "The rule names the bucket by its ARN, and search's notification stays.",
    GRANT,
    MODERATION,
)
wrong(
    "incident-8",
    "any-photos-folder",
    "The moderators must hear of nothing outside photos/: the leading star also takes articles/photos/ and old-photos/.",
    GRANT,
    swap(MODERATION, ('"photos/*"', '"*photos/*"')),
)
PHOTOS = """
from urllib.parse import unquote_plus

import boto3

WANTED = "max-age=86400"


def handler(event, context):
    for record in event["Records"]:
        bucket, key = record["s3"]["bucket"]["name"], unquote_plus(record["s3"]["object"]["key"])
        photo = boto3.resource("s3").Object(bucket, key)
        if photo.cache_control == WANTED:
            continue
        photo.copy_from(
            CopySource={"Bucket": bucket, "Key": key}, MetadataDirective="REPLACE",
            Metadata=photo.metadata or {}, ContentType=photo.content_type or "image/jpeg", CacheControl=WANTED)
"""
MAY_READ = 'grant(given.function, ["s3:GetObject", "s3:PutObject"], given.bucket.arn + "/*")\n'
right(
    "incident-9",
    "resource-api",
    "The second run finds the exact header, and stops.",
    GRANT,
    MAY_READ,
    deploying(PHOTOS),
)
wrong(
    "incident-9",
    "any-max-age-will-do",
    "Every photo must have max-age=86400: one that comes with a max-age of its own is taken as done.",
    GRANT,
    MAY_READ,
    deploying(
        swap(PHOTOS, ("photo.cache_control == WANTED", '"max-age" in (photo.cache_control or "")'))
    ),
)
wrong(
    "incident-10",
    "whole-service",
    "On-call must hear of no other call: the rule is widened to every call of the service, read-only ones included.",
    """
    for trail in cloudtrail.describe_trails()["trailList"]:
        cloudtrail.start_logging(Name=trail["Name"])
    name = lab.name("security-watch")
    pattern = json.loads(events.describe_rule(Name=name)["EventPattern"])
    pattern["detail"]["eventName"] = [{"exists": True}]
    events.put_rule(Name=name, EventPattern=json.dumps(pattern), State="ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS")
    """,
)
wrong(
    "incident-11",
    "only-client-errors",
    "No 2xx for what was not stored: a full shard becomes 429, but a 5xx from Kinesis still becomes 200.",
    """
    gateway.put_method_response(**given.method, statusCode="429")
    gateway.put_integration_response(**given.method, statusCode="429", selectionPattern="4..")
    gateway.create_deployment(restApiId=given.api.id, stageName="prod")
    """,
)
wrong(
    "incident-12",
    "record-age-of-a-quarter-hour",
    "Each good fare must be recorded within 15 minutes: those behind the poison reach the age limit with it, and are given up.",
    "lambda_.update_event_source_mapping(UUID=given.mapping_uuid, MaximumRecordAgeInSeconds=900)",
)
wrong(
    "incident-13",
    "raises-but-gives-up",
    "No saved order without its event: five retries end long before a topic that is down for 10 minutes is back.",
    """
    def handler(event, context):
        import json
        import os

        import boto3

        for record in event["Records"]:
            if record["eventName"] == "INSERT":
                image = record["dynamodb"]["NewImage"]
                order = {"id": image["id"]["S"], "amount": int(image["amount"]["N"])}
                boto3.client("sns").publish(TopicArn=os.environ["TOPIC"], Message=json.dumps(order))


    lab.deploy(given.relay.name, handler)
    for mapping in lambda_.list_event_source_mappings(FunctionName=given.relay.name)["EventSourceMappings"]:
        lambda_.update_event_source_mapping(UUID=mapping["UUID"], MaximumRetryAttempts=5)
    """,
)
CLAIMS = """
machine = json.loads(sfn.describe_state_machine(stateMachineArn=given.workflow.arn)["definition"])
machine.pop("TimeoutSeconds", None)
ask = machine["States"]["Ask"]
ask["TimeoutSeconds"] = 3 * 86400
ask["Retry"] = [{"ErrorEquals": ["States.TaskFailed"], "IntervalSeconds": 1, "MaxAttempts": 3}]
sfn.update_state_machine(stateMachineArn=given.workflow.arn, definition=json.dumps(machine))
"""
right(
    "incident-14",
    "task-failed-spares-timeout",
    "States.TaskFailed matches every error but the timeout, which is caught.",
    CLAIMS,
)
wrong(
    "incident-14",
    "failed-send-escalates",
    "One failed call must change nothing: with no retry and a catch-all, a failed send escalates the claim at once.",
    swap(
        CLAIMS,
        (
            'ask["Retry"] = [{"ErrorEquals": ["States.TaskFailed"], "IntervalSeconds": 1, "MaxAttempts": 3}]',
            'ask.pop("Retry", None)\nask["Catch"] = [{"ErrorEquals": ["States.ALL"], "Next": "Escalate"}]',
        ),
    ),
)

# Lab 14

TELEMETRY = """
kinesis, gateway = boto3.client("kinesis"), boto3.client("apigateway")
stream = lab.name("pings")
kinesis.create_stream(StreamName=stream, ShardCount=3)
kinesis.get_waiter("stream_exists").wait(StreamName=stream)
stream_arn = kinesis.describe_stream_summary(StreamName=stream)["StreamDescriptionSummary"]["StreamARN"]
api = gateway.create_rest_api(name=lab.name("telemetry"))["id"]
root = gateway.get_resources(restApiId=api)["items"][0]["id"]
resource = gateway.create_resource(restApiId=api, parentId=root, pathPart="pings")["id"]
method = {"restApiId": api, "resourceId": resource, "httpMethod": "POST"}
gateway.put_method(**method, authorizationType="NONE")
template = ('{"StreamName": "' + stream + '", "PartitionKey": $input.json("$.deviceId"), '
            '"Data": "$util.base64Encode($input.body)"}')
gateway.put_integration(
    **method, type="AWS", integrationHttpMethod="POST",
    uri="arn:aws:apigateway:ap-southeast-1:kinesis:action/PutRecord",
    credentials=new_role("api", "apigateway", "kinesis:PutRecord", stream_arn),
    requestTemplates={"application/json": template})
for status, pattern in [("200", "2.."), ("503", "")]:
    gateway.put_method_response(**method, statusCode=status)
    gateway.put_integration_response(**method, statusCode=status, selectionPattern=pattern)
gateway.create_deployment(restApiId=api, stageName="prod")
role = new_role("archiver", "firehose", ["kinesis:DescribeStream", "kinesis:ListShards", "kinesis:Get*", "s3:*"],
                [stream_arn, given.archive.arn, given.archive.arn + "/*"])
boto3.client("firehose").create_delivery_stream(
    DeliveryStreamName=lab.name("archive"), DeliveryStreamType="KinesisStreamAsSource",
    KinesisStreamSourceConfiguration={"KinesisStreamARN": stream_arn, "RoleARN": role},
    ExtendedS3DestinationConfiguration={
        "RoleARN": role, "BucketARN": given.archive.arn, "Prefix": "pings/",
        "BufferingHints": {"SizeInMBs": 1, "IntervalInSeconds": 60},
        "ProcessingConfiguration": {"Enabled": True, "Processors": [{"Type": "AppendDelimiterToRecord"}]}})
"""
right(
    "wallet-peak",
    "on-demand-errors-by-default",
    "A new on-demand stream takes 4,000 records a second, and the device is the key.",
    swap(TELEMETRY, ("ShardCount=3", 'StreamModeDetails={"StreamMode": "ON_DEMAND"}')),
)
wrong(
    "wallet-peak",
    "request-id-as-key",
    "Each device's pings must be in one shard: the request's id spreads them over all three.",
    swap(TELEMETRY, ('$input.json("$.deviceId")', '"$context.requestId"')),
)
wrong(
    "wallet-answers",
    "statuses-passed-on",
    "429 or 5xx for a full shard: Kinesis says 400 for that, which is passed on, so the app never tries again.",
    swap(TELEMETRY, ('("503", "")', '("429", "429"), ("400", "40."), ("503", "")')),
)
wrong(
    "wallet-archive",
    "prefix-without-slash",
    "Each ping must be under pings/: without the slash, the keys begin with pings2026/.",
    swap(TELEMETRY, ('"Prefix": "pings/"', '"Prefix": "pings"')),
)

PAYMENTS = '''
topic = sns.create_topic(Name=lab.name("payments.fifo"), Attributes={"FifoTopic": "true"})["TopicArn"]
announce = lab.deploy(lab.name("announce-payment"), f"TOPIC = {topic!r}" + """
import hashlib
import json

import boto3


def handler(payment, context):
    boto3.client("sns").publish(
        TopicArn=TOPIC, Message=json.dumps(payment),
        MessageGroupId=payment["account"], MessageDeduplicationId=payment["id"])
""")
allow(announce.role_name, "sns:Publish", topic)
WORKER = """
import json

import partners


def handler(event, context):
    for place, record in enumerate(event["Records"]):
        try:
            partners.CALL(json.loads(record["body"]))
        except partners.PartnerError:
            return {"batchItemFailures": [{"itemIdentifier": r["messageId"]} for r in event["Records"][place:]]}
"""
for name, call in [("ledger", "record_in_ledger"), ("sms", "send_sms"), ("fraud", "check_for_fraud")]:
    end, kind = (".fifo", {"FifoQueue": "true"}) if name == "ledger" else ("", {})
    dlq_url, dlq = new_queue(f"{name}-dlq{end}", MessageRetentionPeriod=1209600, **kind)
    url, arn = new_queue(name + end, VisibilityTimeout=60, **kind,
                         RedrivePolicy=json.dumps({"deadLetterTargetArn": dlq, "maxReceiveCount": 10}))
    for each_url, each in [(url, arn), (dlq_url, dlq)]:
        sqs.set_queue_attributes(
            QueueUrl=each_url, Attributes={"Policy": as_policy(letting("sns", "sqs:SendMessage", each, topic))})
    sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=arn, Attributes={
        "RawMessageDelivery": "true", "RedrivePolicy": json.dumps({"deadLetterTargetArn": dlq})})
    worker = lab.deploy(lab.name(f"{name}-worker"), WORKER.replace("CALL", call), timeout=10)
    allow(worker.role_name, ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"], arn)
    lambda_.create_event_source_mapping(
        EventSourceArn=arn, FunctionName=worker.name, BatchSize=1, FunctionResponseTypes=["ReportBatchItemFailures"])
'''
wrong(
    "wallet-publish",
    "deduplicated-by-account-and-amount",
    "Each partner must get each payment: those that differ in their id alone are dropped as repeats.",
    swap(
        PAYMENTS,
        (
            'MessageDeduplicationId=payment["id"]',
            'MessageDeduplicationId="%(account)s-%(amount)s" % payment',
        ),
    ),
)
wrong(
    "wallet-order",
    "failure-holds-the-whole-batch",
    "No account may wait for another: all that follows a failure in the batch is sent back, whatever its account.",
    swap(PAYMENTS, ("BatchSize=1,", "BatchSize=10,")),
)
right(
    "wallet-order",
    "hashed-group-high-throughput",
    "A hash of the account is still one group for each account, and a batch of one holds up nobody else.",
    swap(
        PAYMENTS,
        (
            'MessageGroupId=payment["account"]',
            'MessageGroupId=hashlib.sha256(payment["account"].encode()).hexdigest()',
        ),
        (
            '{"FifoQueue": "true"}',
            '{"FifoQueue": "true", "DeduplicationScope": "messageGroup", "FifoThroughputLimit": "perMessageGroupId"}',
        ),
    ),
)
wrong(
    "wallet-sms",
    "dlq-does-not-admit-the-topic",
    "A payment that a queue refuses must be kept: the subscription's DLQ has no policy, so SNS cannot put it there.",
    swap(PAYMENTS, ("[(url, arn), (dlq_url, dlq)]", "[(url, arn)]")),
)

IDENTITY = """
s3.put_bucket_notification_configuration(Bucket=given.uploads.name, NotificationConfiguration={"EventBridgeConfiguration": {}})
dlq_url, dlq = new_queue("identity-dlq", MessageRetentionPeriod=1209600)
_, audit = new_queue("identity-audit.fifo", FifoQueue="true", ContentBasedDeduplication="true")
role = new_role("identity", "events", ["states:StartExecution", "sqs:SendMessage"], [given.workflow_arn, audit])
net = {"RoleArn": role, "DeadLetterConfig": {"Arn": dlq}, "RetryPolicy": {"MaximumEventAgeInSeconds": 600, "MaximumRetryAttempts": 185}}
rules = []
for name, detail, target in [
    ("review", {"object": {"size": [{"numeric": [">", 2000000]}]}}, {"Arn": given.workflow_arn}),
    ("audit", {}, {"Arn": audit, "SqsParameters": {"MessageGroupId": "uploads"}, "InputPath": "$.detail"}),
]:
    pattern = {"source": ["aws.s3"], "detail-type": ["Object Created"],
               "detail": {"bucket": {"name": [given.uploads.name]}} | detail}
    rules.append(events.put_rule(Name=lab.name(name), EventPattern=json.dumps(pattern))["RuleArn"])
    events.put_targets(Rule=lab.name(name), Targets=[{"Id": name} | target | net])
sqs.set_queue_attributes(QueueUrl=dlq_url, Attributes={"Policy": as_policy(letting("events", "sqs:SendMessage", dlq, rules))})
"""
wrong(
    "wallet-review",
    "two-mebibytes",
    "Each upload of over 2,000,000 bytes must start the workflow: those up to 2 MiB do not.",
    swap(IDENTITY, ("2000000", "2 * 1024 * 1024")),
)
right(
    "wallet-audit",
    "detail-only-by-role",
    "The detail has the key, and a request id that makes each upload's body its own.",
    IDENTITY,
)
wrong(
    "wallet-audit",
    "key-as-the-whole-body",
    "The same file again must put a message: a body of the key alone is deduplicated for 5 minutes.",
    swap(IDENTITY, ('"$.detail"', '"$.detail.object.key"')),
)

ALERTS = """
trails = boto3.client("cloudtrail")
trails.create_trail(Name=lab.name("audit"), S3BucketName=given.trail_bucket.name,
                    IsMultiRegionTrail=True, IncludeGlobalServiceEvents=True)
trails.start_logging(Name=lab.name("audit"))
bus = events.describe_event_bus()["Arn"]
role = new_role("alerts", "events", ["events:PutEvents", "sns:Publish"], [bus, given.on_call.arn])
groups = [verb + "SecurityGroup" + way for verb in ("Authorize", "Revoke") for way in ("Ingress", "Egress")]
for name, source, detail, regions in [
    ("tables", "aws.dynamodb", {"eventName": ["DeleteTable"]}, ["eu-west-1"]),
    ("groups", "aws.ec2", {"eventName": groups}, ["eu-west-1"]),
    ("root", "aws.signin", {"eventName": ["ConsoleLogin"], "userIdentity": {"arn": [{"suffix": ":root"}]}},
     ["us-east-1", "us-east-2", "us-west-2"]),
]:
    events.put_rule(Name=lab.name(name), EventPattern=json.dumps({"source": [source], "detail": detail}))
    events.put_targets(Rule=lab.name(name), Targets=[{"Id": "on-call", "Arn": given.on_call.arn, "RoleArn": role}])
    for region in regions:
        there = boto3.client("events", region_name=region)
        there.put_rule(Name=lab.name(name), EventPattern=json.dumps({"source": [source]}))
        there.put_targets(Rule=lab.name(name), Targets=[{"Id": "home", "Arn": bus, "RoleArn": role}])
"""
right(
    "wallet-root",
    "forward-all-filter-at-home",
    "Every sign-in comes home, where the root user's ARN picks it out.",
    ALERTS,
)
wrong(
    "wallet-groups",
    "no-revoked-egress",
    "Each rule that is removed must be reported: the list lacks RevokeSecurityGroupEgress.",
    swap(
        ALERTS,
        (
            '{"eventName": groups}',
            '{"eventName": [{"prefix": "AuthorizeSecurityGroup"}, "RevokeSecurityGroupIngress"]}',
        ),
    ),
)
wrong(
    "wallet-root",
    "only-without-mfa",
    "Each root sign-in must be reported: the borrowed pattern passes over those with a second factor.",
    swap(
        ALERTS,
        ('["ConsoleLogin"],', '["ConsoleLogin"], "additionalEventData": {"MFAUsed": ["No"]},'),
    ),
)

OPERATIONS = """
_, failed = new_queue("async-dlq", MessageRetentionPeriod=1209600)
for name in map(lab.name, ["welcome-customer", "send-statement"]):
    allow(lambda_.get_function_configuration(FunctionName=name)["Role"].split("/")[-1], "sqs:SendMessage", failed)
    configs = lambda_.list_function_event_invoke_configs(FunctionName=name)["FunctionEventInvokeConfigs"]
    earlier = {k: v for c in configs for k, v in c.get("DestinationConfig", {}).items() if v}
    lambda_.put_function_event_invoke_config(FunctionName=name, DestinationConfig=earlier | {"OnFailure": {"Destination": failed}})
cloudwatch = boto3.client("cloudwatch")
for queue in [url.split("/")[-1] for url in sqs.list_queues()["QueueUrls"]]:
    dimensions = [{"Name": "QueueName", "Value": queue}]
    alarm = {"AlarmName": queue, "AlarmActions": [given.on_call.arn], "TreatMissingData": "notBreaching",
             "ComparisonOperator": "GreaterThanThreshold"}
    if "dlq" in queue:
        cloudwatch.put_metric_alarm(
            **alarm, Namespace="AWS/SQS", MetricName="ApproximateNumberOfMessagesVisible", Dimensions=dimensions,
            Statistic="Sum", Period=60, EvaluationPeriods=1, Threshold=0)
    else:
        age = {"Namespace": "AWS/SQS", "MetricName": "ApproximateAgeOfOldestMessage", "Dimensions": dimensions}
        cloudwatch.put_metric_alarm(**alarm, EvaluationPeriods=3, DatapointsToAlarm=2, Threshold=5, Metrics=[
            {"Id": "age", "MetricStat": {"Metric": age, "Period": 60, "Stat": "Maximum"}, "ReturnData": False},
            {"Id": "minutes", "Expression": "age / 60", "ReturnData": True}])
"""
wrong(
    "wallet-async",
    "function-dlq",
    "Lambda's whole record must be kept: a function's DLQ gets the request, and not the response.",
    swap(
        OPERATIONS,
        (
            'put_function_event_invoke_config(FunctionName=name, DestinationConfig=earlier | {"OnFailure": {"Destination": failed}})',
            'update_function_configuration(FunctionName=name, DeadLetterConfig={"TargetArn": failed})',
        ),
    ),
)
wrong(
    "wallet-dlq-alarms",
    "messages-sent",
    "One message must raise the alarm: what a redrive policy moves does not count as sent.",
    swap(OPERATIONS, ("ApproximateNumberOfMessagesVisible", "NumberOfMessagesSent")),
)
right(
    "wallet-age-alarms",
    "minutes-by-metric-math",
    "An age of over 5 minutes, twice in three, alarms well within 30.",
    OPERATIONS,
)

# Lab 16

SETS_ASIDE = """
import base64
import json
import time

import boto3
import ledger


def handler(event, context):
    for record in event["Records"]:
        data = base64.b64decode(record["kinesis"]["data"])
        for attempt in range(3):
            try:
                ledger.record(json.loads(data))
                break
            except (ledger.LedgerError, ValueError):
                time.sleep(0.5)
        else:
            boto3.client("s3").put_object(Bucket=BUCKET, Key=record["kinesis"]["sequenceNumber"], Body=data)
"""
ONE_BY_ONE = "lambda_.update_event_source_mapping(UUID=given.mapping_uuid, BatchSize=1)"
right(
    "unblock-the-shard",
    "retries-in-the-handler",
    "The handler tries each record three times, and then keeps its data under its sequence number.",
    deploying(SETS_ASIDE, bucket=True),
    ONE_BY_ONE,
)
wrong(
    "unblock-the-shard",
    "kept-under-the-account",
    "Each poison record's data must be had a week later: an account's second one overwrites its first.",
    deploying(swap(SETS_ASIDE, ('["sequenceNumber"]', '["partitionKey"] + ".json"')), bucket=True),
    ONE_BY_ONE,
)
wrong(
    "unblock-the-shard",
    "week-long-stream-short-pointer",
    "The data must be had for 7 days: the stream keeps it, but the queue drops the pointer after 4.",
    """
    def handler(event, context):
        import base64
        import json

        import ledger

        for record in event["Records"]:
            ledger.record(json.loads(base64.b64decode(record["kinesis"]["data"])))


    lab.deploy(given.function.name, handler)
    kinesis.increase_stream_retention_period(StreamName=given.stream.name, RetentionPeriodHours=192)
    lambda_.update_event_source_mapping(
        UUID=given.mapping_uuid, BatchSize=1, MaximumRetryAttempts=3,
        DestinationConfig={"OnFailure": {"Destination": given.queue.arn}})
    """,
)

RECOVERS = """
import json
import time

import boto3
import ledger


def handler(event, context):
    kinesis = boto3.client("kinesis")
    for message in event["Records"]:
        info = json.loads(message["body"])["KinesisBatchInfo"]
        iterator = kinesis.get_shard_iterator(
            StreamARN=info["streamArn"], ShardId=info["shardId"], ShardIteratorType="AT_SEQUENCE_NUMBER",
            StartingSequenceNumber=info["startSequenceNumber"])["ShardIterator"]
        left = info["batchSize"]
        while left > 0:
            answer = kinesis.get_records(ShardIterator=iterator, Limit=left)
            for record in answer["Records"]:
                ledger.record(json.loads(record["Data"]))
            left -= len(answer["Records"])
            iterator = answer["NextShardIterator"]
            time.sleep(0.25)
"""
right(
    "recover-from-pointer",
    "counts-down-the-batch",
    "It reads exactly as many records as the batch had, from its first.",
    deploying(RECOVERS),
)
wrong(
    "recover-from-pointer",
    "limit-never-lowered",
    "No other payment may be recorded: after a short read it asks for the whole count again, and runs past the end.",
    deploying(swap(RECOVERS, ("Limit=left", 'Limit=info["batchSize"]'))),
)

PRODUCER = """
def send_payment(kinesis, stream_name, payment):
    import hashlib
    import json

    key = hashlib.sha256(payment["account"].encode()).hexdigest()
    kinesis.put_record(StreamName=stream_name, Data=json.dumps(payment, indent=1).encode(), PartitionKey=key)


lambda_.update_event_source_mapping(UUID=given.mapping_uuid, ParallelizationFactor=7, BatchSize=5)
"""
right(
    "twice-the-rate",
    "seven-lanes-hashed-key",
    "One key for each account, and seven lanes that each get about a seventh.",
    PRODUCER,
)
wrong(
    "twice-the-rate",
    "salted-with-the-date",
    "An account's payments must all be in one lane: the key changes with the date that a payment was sent.",
    swap(
        PRODUCER,
        (
            'hashlib.sha256(payment["account"].encode()).hexdigest()',
            'payment["account"] + "#" + str(payment["sent_at"])[:10]',
        ),
    ),
)
wrong(
    "fraud-review",
    "chargebacks-need-an-amount",
    "Each chargeback must be given to the function: one with no amount matches neither filter.",
    """
    filters = [
        {"Pattern": json.dumps({"data": {"type": [kind], "amount": [{"numeric": [">=", least]}]}})}
        for kind, least in {"payment": 5000, "chargeback": 0}.items()
    ]
    lambda_.create_event_source_mapping(
        EventSourceArn=given.stream.arn, FunctionName=given.function.name,
        StartingPosition="TRIM_HORIZON", FilterCriteria={"Filters": filters})
    """,
)

ARRIVALS = """
import base64
import json
import time

import boto3
import phones


def handler(event, context):
    for record in event["Records"]:
        record = record["kinesis"]
        data = base64.b64decode(record["data"])
        update = json.loads(data)
        fresh = time.time() - record["approximateArrivalTimestamp"] < 120
        try:
            if update.get("minutes_away") is None:
                boto3.client("s3").put_object(Bucket=BUCKET, Key=record["sequenceNumber"], Body=data)
            elif fresh:
                phones.push(update)
        except Exception:
            return {"batchItemFailures": [{"itemIdentifier": record["sequenceNumber"]}]}
"""
RIDES = """
grant(given.function, ["kinesis:Describe*", "kinesis:Get*", "kinesis:List*", "s3:PutObject"], "*")
lambda_.create_event_source_mapping(
    EventSourceArn=given.stream.arn, FunctionName=given.function.name, StartingPosition="TRIM_HORIZON",
    FunctionResponseTypes=["ReportBatchItemFailures"],
    FilterCriteria={"Filters": [{"Pattern": json.dumps({"data": {"type": ["eta"]}})}]})
"""
right(
    "arrival-times",
    "age-judged-in-the-handler",
    "The handler keeps poison of any age and drops stale updates, so the mapping needs no limit.",
    GRANT,
    deploying(ARRIVALS, bucket=True),
    RIDES,
)
wrong(
    "arrival-times",
    "mapping-ages-poison-out",
    "Poison is never just dropped: after a pause the mapping's age limit, with no destination, discards it unseen.",
    GRANT,
    deploying(ARRIVALS, bucket=True),
    swap(
        RIDES,
        ("    FunctionResponseTypes", "    MaximumRecordAgeInSeconds=170, FunctionResponseTypes"),
    ),
)
wrong(
    "arrival-times",
    "numeric-filter-hides-poison",
    "Each poison update must be set aside: the filter asks for a number of minutes, so a null never reaches the handler.",
    GRANT,
    deploying(ARRIVALS, bucket=True),
    swap(RIDES, ('["eta"]', '["eta"], "minutes_away": [{"numeric": [">=", 0]}]')),
)

# Lab 17

STREAM = """
def relay_from(table, function, view, **settings):
    if dynamodb.describe_table(TableName=table.name)["Table"].get("StreamSpecification", {}).get("StreamEnabled"):
        dynamodb.update_table(TableName=table.name, StreamSpecification={"StreamEnabled": False})
        dynamodb.get_waiter("table_exists").wait(TableName=table.name)
    arn = dynamodb.update_table(
        TableName=table.name, StreamSpecification={"StreamEnabled": True, "StreamViewType": view}
    )["TableDescription"]["LatestStreamArn"]
    lambda_.create_event_source_mapping(
        EventSourceArn=arn, FunctionName=function.name, StartingPosition="TRIM_HORIZON", **settings)


def only(pattern):
    return {"Filters": [{"Pattern": json.dumps(pattern)}]}
"""
wrong(
    "relay-changes",
    "newest-of-each-batch",
    "Each version needs an event: of an order's versions in one batch, only the last is published.",
    STREAM,
    """
    def handler(event, context):
        import json
        import os

        import boto3

        images = [record["dynamodb"].get("NewImage") for record in event["Records"]]
        for name, image in {image["id"]["S"]: image for image in images if image}.items():
            change = {"id": name, "status": image["status"]["S"], "version": int(image["version"]["N"])}
            boto3.client("sns").publish(TopicArn=os.environ["TOPIC"], Message=json.dumps(change))


    lab.deploy(given.function.name, handler)
    relay_from(given.table, given.function, "NEW_IMAGE")
    """,
)

NEWEST = """
import json
import os

import boto3
from boto3.dynamodb.conditions import Attr

table = boto3.resource("dynamodb").Table(os.environ["TABLE"])
Refused = table.meta.client.exceptions.ConditionalCheckFailedException


def handler(event, context):
    for record in event["Records"]:
        apply(json.loads(record["body"]))

"""
right(
    "newest-wins",
    "compare-and-swap",
    "It writes only over the version that it read, and reads again if another run got there first.",
    deploying(
        NEWEST
        + """
def apply(change):
    while True:
        item = table.get_item(Key={"id": change["id"]}, ConsistentRead=True).get("Item")
        if item and item["version"] >= change["version"]:
            return
        unchanged = Attr("version").eq(item["version"]) if item else Attr("id").not_exists()
        try:
            table.put_item(Item={k: change[k] for k in ("id", "status", "version")}, ConditionExpression=unchanged)
            return
        except Refused:
            continue
"""
    ),
)
wrong(
    "newest-wins",
    "claims-the-version-first",
    "The item must end with the newest status: a run that pauses between its two writes puts an old status on a newer version.",
    deploying(
        NEWEST
        + """
def apply(change):
    def set_field(field, **settings):
        table.update_item(
            Key={"id": change["id"]}, UpdateExpression="SET #f = :x",
            ExpressionAttributeNames={"#f": field}, ExpressionAttributeValues={":x": change[field]}, **settings)

    try:
        set_field("version", ConditionExpression="attribute_not_exists(#f) OR #f <= :x")
    except Refused:
        return
    set_field("status")
"""
    ),
)

CARTS = """
import json
import os

import boto3


def handler(event, context):
    for record in event["Records"]:
        old = record["dynamodb"]["OldImage"]
        cart = {"id": old["id"]["S"], "customer": old["customer"]["S"], "total": int(old["total"]["N"])}
        boto3.client("sns").publish(TopicArn=os.environ["TOPIC"], Message=json.dumps(cart))
"""
EXPIRIES = """
relay_from(given.table, given.function, "OLD_IMAGE",
           FilterCriteria=only({"userIdentity": {"principalId": [{"prefix": "dynamodb."}]}}))
"""
right(
    "abandoned-carts",
    "filter-on-the-principal",
    "Only TTL's deletions have that identity, and a failure is retried.",
    STREAM,
    deploying(CARTS),
    EXPIRIES,
)
wrong(
    "abandoned-carts",
    "customer-in-the-subject",
    "Any text may be the customer: SNS refuses a subject with a line break or over 100 characters, which blocks the stream.",
    STREAM,
    deploying(
        swap(CARTS, ("Message=", 'Subject="Cart abandoned by " + cart["customer"], Message='))
    ),
    EXPIRIES,
)

TAKE_ORDER = """
import os

import boto3

dynamodb = boto3.client("dynamodb")


def handler(order, context):
    quantity = {"N": str(order["quantity"])}
    item = {"id": {"S": order["id"]}, "dish": {"S": order["dish"]}, "quantity": quantity, "origin": {"S": "app"}}
    try:
        dynamodb.transact_write_items(TransactItems=[
            {"Put": {"TableName": os.environ["ORDERS"], "Item": item, "ConditionExpression": "attribute_not_exists(id)"}},
            {"Update": {"TableName": os.environ["STOCK"], "Key": {"dish": item["dish"]},
                        "UpdateExpression": "SET portions = portions - :n", "ConditionExpression": "portions >= :n",
                        "ExpressionAttributeValues": {":n": quantity}}},
        ])
    except dynamodb.exceptions.TransactionCanceledException as error:
        saved, stock = [reason["Code"] for reason in error.response["CancellationReasons"]]
        if saved == "ConditionalCheckFailed":
            return {"placed": True}
        if saved == "None" and stock == "ConditionalCheckFailed":
            return {"placed": False}
        raise
    return {"placed": True}
"""
KITCHEN = (
    deploying(
        """
import json
import os

import boto3


def handler(event, context):
    for record in event["Records"]:
        new = record["dynamodb"]["NewImage"]
        placed = {"type": "order.placed", "id": new["id"]["S"], "dish": new["dish"]["S"], "quantity": int(new["quantity"]["N"])}
        boto3.client("sns").publish(TopicArn=os.environ["TOPIC"], Message=json.dumps(placed))
""",
        "given.relay.name",
    )
    + """
relay_from(given.orders, given.relay, "NEW_IMAGE",
           FilterCriteria=only({"eventName": ["INSERT"], "dynamodb": {"NewImage": {"origin": {"S": ["app"]}}}}))
"""
)
right(
    "kitchen-orders",
    "marked-orders-no-outbox",
    "One transaction saves a marked order and takes its portions, and the mapping passes only marked inserts.",
    STREAM,
    deploying(TAKE_ORDER, "given.take_order.name"),
    KITCHEN,
)
wrong(
    "kitchen-orders",
    "repeat-after-selling-out",
    "A placed order must get true again: if it took the last portions, both conditions fail, and the answer is false.",
    STREAM,
    deploying(
        swap(
            TAKE_ORDER,
            (
                '        if saved == "ConditionalCheckFailed":\n            return {"placed": True}\n',
                '        if saved == "ConditionalCheckFailed":\n            return {"placed": stock != "ConditionalCheckFailed"}\n',
            ),
        ),
        "given.take_order.name",
    ),
    KITCHEN,
)
wrong(
    "kitchen-orders",
    "conflicts-end-in-sold-out",
    "No wrong answer, ever: after five conflicts in a row it says false, though there are portions.",
    STREAM,
    deploying(
        swap(
            TAKE_ORDER,
            ("def handler(order, context):", "def handler(order, context, tries=5):"),
            (
                "        raise\n",
                '        return handler(order, context, tries - 1) if tries > 1 else {"placed": False}\n',
            ),
        ),
        "given.take_order.name",
    ),
    KITCHEN,
)

# Lab 18

wrong(
    "retry-the-scan",
    "budget-ignores-jitter",
    "A doc must outlast a 5-minute outage: the waits add up to 375 seconds at most, and full jitter halves them on average.",
    """
    states = review_states(given)
    states["Reject"] = task(given.record, {"id": "{% $job.id %}", "decision": "rejected"}, End=True)
    retry = {"ErrorEquals": ["States.ALL"], "IntervalSeconds": 5, "MaxAttempts": 9, "MaxDelaySeconds": 60, "JitterStrategy": "FULL"}
    states["Scan"]["Retry"] = [{"ErrorEquals": ["Unreadable"], "MaxAttempts": 0}, retry]
    states["Scan"]["Catch"] = [{"ErrorEquals": ["Unreadable"], "Next": "Reject"}]
    states["Accept"]["Retry"] = states["Reject"]["Retry"] = [retry]
    save(given.workflow, states)
    """,
)
STARTS = """
import base64
import json
import os
import uuid
from contextlib import suppress

import boto3


def handler(event, context):
    sfn = boto3.client("stepfunctions")
    for record in event["Records"]:
        doc = json.loads(record["body"])
        name = str(uuid.uuid5(uuid.NAMESPACE_URL, json.dumps(doc["id"])))
        with suppress(sfn.exceptions.ExecutionAlreadyExists):
            sfn.start_execution(stateMachineArn=os.environ["WORKFLOW"], name=name, input=json.dumps(doc, sort_keys=True))
"""
right(
    "start-once",
    "uuid5-of-the-id",
    "Any id gives one short, legal name of its own.",
    deploying(STARTS),
)
wrong(
    "start-once",
    "base64-cut-to-length",
    "Ids that differ in any way are different docs: two that share their first 60 bytes get one name, and one is never scanned.",
    deploying(
        swap(
            STARTS,
            (
                'str(uuid.uuid5(uuid.NAMESPACE_URL, json.dumps(doc["id"])))',
                'base64.urlsafe_b64encode(doc["id"].encode()).decode().rstrip("=")[:80]',
            ),
        )
    ),
)
wrong(
    "review-deadline",
    "expiry-not-retried",
    "Each doc must get its decision despite one failure at any task: the task that records expired has no retry.",
    """
    retry = [{"ErrorEquals": ["States.ALL"]}]


    def decide(decision, **fields):
        return task(given.record, {"id": "{% $job.id %}", "decision": decision}, End=True, **fields)


    save(given.workflow, {
        "Begin": BEGIN | {"Next": "Ask"},
        "Ask": {
            "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
            "Arguments": {"QueueUrl": given.reviews.url,
                          "MessageBody": {"id": "{% $job.id %}", "token": "{% $states.context.Task.Token %}"}},
            "TimeoutSeconds": 48 * 3600,
            "Retry": [{"ErrorEquals": ["States.Timeout", "Forged"], "MaxAttempts": 0}] + retry,
            "Catch": [{"ErrorEquals": ["States.Timeout"], "Next": "Expire"}, {"ErrorEquals": ["Forged"], "Next": "Reject"}],
            "Next": "Approved?",
        },
        "Approved?": {"Type": "Choice", "Choices": [{"Condition": "{% $states.input.approved %}", "Next": "Accept"}], "Default": "Reject"},
        "Accept": decide("accepted", Retry=retry),
        "Reject": decide("rejected", Retry=retry),
        "Expire": decide("expired"),
    })
    """,
)

SAGA = """
RETRY = [{"ErrorEquals": ["OutOfStock", "Declined", "NoRoute"], "MaxAttempts": 0},
         {"ErrorEquals": ["States.ALL"], "IntervalSeconds": 30, "BackoffRate": 1, "MaxAttempts": 24}]


def on(error, state):
    return {"ErrorEquals": [error], "Next": state}


def branch(name, function):
    return {"StartAt": name, "States": {name: task(function, Retry=RETRY, End=True)}}


states = {
    "Begin": BEGIN | {"Next": "Reserve"},
    "Reserve": task(given.reserve, Retry=RETRY, Catch=[on("OutOfStock", "Not sold"), on("States.ALL", "Undo")], Next="Charge"),
    "Charge": task(given.charge, "{% $merge([$job, {'key': 'order/' & $job.id}]) %}",
                   Retry=RETRY, Catch=[on("States.ALL", "Undo")], Next="Book"),
    "Book": task(given.book, Retry=RETRY, Catch=[on("NoRoute", "Undo"), on("States.ALL", "Tell")], End=True),
    "Undo": {"Type": "Parallel", "Branches": [branch("Refund", given.refund), branch("Release", given.release)],
             "Catch": [on("States.ALL", "Tell")], "Next": "Not sold"},
    "Tell": {"Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage", "Retry": RETRY, "Next": "Not sold",
             "Arguments": {"QueueUrl": given.stranded.url, "MessageBody": {"id": "{% $job.id %}"}}},
    "Not sold": {"Type": "Fail", "Error": "NotSold"},
}
sfn.create_state_machine(name=lab.name("checkout"), definition=definition(states), roleArn=given.role.arn)
"""
right(
    "checkout-saga",
    "undos-in-parallel",
    "Both undos run side by side, and a failed undo or a booking in doubt goes to people.",
    SAGA,
)
wrong(
    "checkout-saga",
    "key-from-the-execution",
    "Never charged twice: a second execution of the order has another name, and so another key.",
    swap(SAGA, ("'order/' & $job.id", "$job.id & '/' & $states.context.Execution.Name")),
)
wrong(
    "checkout-saga",
    "reserve-in-doubt-not-released",
    "Each order must be shipped, undone or left to people: a reservation whose answers were all lost is never released.",
    swap(
        SAGA,
        (
            '[on("OutOfStock", "Not sold"), on("States.ALL", "Undo")]',
            '[on("States.ALL", "Not sold")]',
        ),
    ),
)

# Lab 19

MENDS = r"""
edit = given.project.edit
edit("template.yaml", "BatchSize: 5", "BatchSize: 1")
edit("template.yaml", "- DynamoDBReadPolicy:\n            TableName: !Ref Tickets",
     "- Statement:\n            - Effect: Allow\n              Action: dynamodb:PutItem\n              Resource: !GetAtt Tickets.Arn")
given.project.write("src/charge.py", '''
import json
from urllib.request import Request, urlopen


def handler(event, context):
    [record] = event["Records"]
    booking = json.loads(record["body"])
    body = json.dumps({"booking": booking["booking"], "amount": booking["price"]})
    headers = {"Content-Type": "application/json", "Idempotency-Key": "booking/" + str(booking["booking"])}
    urlopen(Request("https://pay.example.com/charges", body.encode(), headers), timeout=5).close()
''')
"""
right(
    "three-faults",
    "one-at-a-time-own-statement",
    "A batch of one that raises, a key from the booking, and leave to put.",
    MENDS,
)
wrong(
    "three-faults",
    "key-from-customer-and-seat",
    "Each booking must be charged: bookings of one customer and seat share a key, so only the first is.",
    swap(
        MENDS,
        ('"booking/" + str(booking["booking"])', 'booking["customer"] + "/" + booking["seat"]'),
    ),
)

GUARANTEES = """
import json

ride = {"id": "evt-1", "driver": "d-7", "ride": {"ref": "trip-900", "fare": 990}}
given.project.write("events/trip.json", json.dumps(ride))
given.project.write("guarantees.json", json.dumps({
    "hosts": ["sms.example.com"],
    "once": ["Earnings", "POST https://bank.example.com/transfers"],
    "id": "$.ride.ref",
    "send": {"Rides": "events/trip.json"},
}))
"""
right(
    "state-the-guarantees",
    "an-event-of-its-own",
    "It enters at the topic, tells rides by their ref, and asks for both effects once.",
    GUARANTEES,
)
wrong(
    "state-the-guarantees",
    "enters-at-the-queue",
    "Every broken variant must fail: sending to the queue misses a break between the topic and the queue.",
    swap(GUARANTEES, ('"Rides"', '"Payouts"')),
)
