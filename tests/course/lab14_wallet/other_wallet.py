"""A right wallet that shares as few choices as it can with the model answer, part by part."""

WEEK = "week = {'MessageRetentionPeriod': 7 * 24 * 3600}\n"

TELEMETRY = r"""
kinesis, gateway = boto3.client("kinesis"), boto3.client("apigateway")
kinesis.create_stream(StreamName="screens", StreamModeDetails={"StreamMode": "ON_DEMAND"})
lab.wait(30)
stream = kinesis.describe_stream(StreamName="screens")["StreamDescription"]["StreamARN"]
api = gateway.create_rest_api(name="telemetry")
root = api["rootResourceId"]
path = gateway.create_resource(restApiId=api["id"], parentId=root, pathPart="pings")
method = {"restApiId": api["id"], "resourceId": path["id"], "httpMethod": "POST"}
gateway.put_method(**method, authorizationType="NONE")
template = '''{"StreamName": "screens", "PartitionKey": "d-$input.path('$.deviceId')",
    "Data": "$util.base64Encode($input.json('$'))"}'''
gateway.put_integration(
    **method, type="AWS", integrationHttpMethod="POST",
    uri="arn:aws:apigateway:ap-southeast-1:kinesis:action/PutRecord",
    credentials=new_role("gateway", "apigateway", "kinesis:Put*", "*"),
    requestTemplates={"application/json": template},
)
for status, pattern in [("202", "200"), ("429", "400"), ("500", "")]:
    gateway.put_method_response(**method, statusCode=status)
    gateway.put_integration_response(**method, statusCode=status, selectionPattern=pattern)
gateway.create_deployment(restApiId=api["id"], stageName="prod")
role = new_role("hose", "firehose", ["kinesis:*", "s3:*"], "*")
boto3.client("firehose").create_delivery_stream(
    DeliveryStreamName="hose", DeliveryStreamType="KinesisStreamAsSource",
    KinesisStreamSourceConfiguration={"KinesisStreamARN": stream, "RoleARN": role},
    ExtendedS3DestinationConfiguration={
        "BucketARN": given.archive.arn, "RoleARN": role, "Prefix": "pings/raw/",
        "CompressionFormat": "GZIP", "BufferingHints": {"IntervalInSeconds": 170, "SizeInMBs": 1},
        "ProcessingConfiguration": {
            "Enabled": True, "Processors": [{"Type": "AppendDelimiterToRecord"}]
        },
    },
)
"""

# FIFO throughout, envelopes, handlers that raise, and one queue as both of a partner's nets.
PAYMENTS = (
    WEEK
    + """
attributes = {"FifoTopic": "true", "ContentBasedDeduplication": "true"}
paid = sns.create_topic(Name="paid.fifo", Attributes=attributes)["TopicArn"]
producer = lab.deploy("announce-payment", f'''
import json, boto3
def handler(event, context):
    text = json.dumps({{"payment": event}})
    boto3.client("sns").publish(TopicArn="{paid}", Message=text, MessageGroupId=event["account"])
''')
allow(producer.role_name, "sns:*", "*")
for name, call in [("a", "record_in_ledger"), ("b", "send_sms"), ("c", "check_for_fraud")]:
    parked = new_queue(f"{name}-parked.fifo", FifoQueue="true", **week)
    net = {"deadLetterTargetArn": parked[1]}
    redrive = json.dumps(net | {"maxReceiveCount": 3})
    work = new_queue(f"{name}.fifo", FifoQueue="true", VisibilityTimeout=300, RedrivePolicy=redrive)
    for url, arn in (parked, work):
        admits = as_policy(letting("sns", "sqs:*", arn))
        sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": admits})
    sns.subscribe(
        TopicArn=paid, Protocol="sqs", Endpoint=work[1],
        Attributes={"RedrivePolicy": json.dumps(net)},
    )
    lab.deploy(name, f'''
import json, partners
def handler(event, context):
    [record] = event["Records"]
    partners.{call}(json.loads(json.loads(record["body"])["Message"])["payment"])
''')
    lambda_.create_event_source_mapping(EventSourceArn=work[1], FunctionName=name, BatchSize=1)
"""
)

# No bus: the bucket's own notification, a topic, and two functions with destinations.
IDENTITY = (
    WEEK
    + """
uploaded = sns.create_topic(Name="uploaded")["TopicArn"]
admits = as_policy(letting("s3", "sns:Publish", uploaded, given.uploads.arn))
sns.set_topic_attributes(TopicArn=uploaded, AttributeName="Policy", AttributeValue=admits)
audit_url, _ = new_queue("identity-audit.fifo", FifoQueue="true")
_, lost = new_queue("uploads-parked", **week)
work = {
    "reviewer": f'''if item["size"] > 2_000_000: boto3.client("stepfunctions").start_execution(
            stateMachineArn="{given.workflow_arn}", input=json.dumps(item))''',
    "auditor": f'''boto3.client("sqs").send_message(QueueUrl="{audit_url}", MessageGroupId="all",
            MessageBody=item["key"], MessageDeduplicationId=item["sequencer"])''',
}
for name, line in work.items():
    function = lab.deploy(name, f'''
import json, boto3
def handler(event, context):
    for record in json.loads(event["Records"][0]["Sns"]["Message"]).get("Records", []):
        item = record["s3"]["object"]
        {line}
''')
    allow(function.role_name, ["sqs:SendMessage", "states:StartExecution"], "*")
    lambda_.add_permission(
        FunctionName=name, StatementId="topic", Action="lambda:InvokeFunction",
        Principal="sns.amazonaws.com",
    )
    sns.subscribe(TopicArn=uploaded, Protocol="lambda", Endpoint=function.arn)
    lambda_.put_function_event_invoke_config(
        FunctionName=name, DestinationConfig={"OnFailure": {"Destination": lost}}
    )
rule = {"TopicArn": uploaded, "Events": ["s3:ObjectCreated:*"]}
s3.put_bucket_notification_configuration(
    Bucket=given.uploads.name, NotificationConfiguration={"TopicConfigurations": [rule]}
)
"""
)

# Nothing is forwarded: each Region has one rule, and a topic that it reaches by a role.
ALERTS = """
cloudtrail = boto3.client("cloudtrail")
cloudtrail.create_trail(Name="all", S3BucketName=given.trail_bucket.name, IsMultiRegionTrail=True)
cloudtrail.start_logging(Name="all")
calls = {
    "eventName": ["DeleteTable", {"wildcard": "*SecurityGroup*gress"}],
    "eventSource": ["dynamodb.amazonaws.com", "ec2.amazonaws.com"],
}
pattern = {"detail": {"$or": [calls, {"userIdentity": {"type": ["Root"]}}]}}
teller = new_role("teller", "events", "sns:Publish", "*")
for region in ("ap-southeast-1", "eu-west-1", "us-east-1", "us-east-2", "us-west-2"):
    topics, rules = (boto3.client(name, region_name=region) for name in ("sns", "events"))
    local = topics.create_topic(Name="security")["TopicArn"]
    topics.subscribe(TopicArn=local, Protocol="email", Endpoint="oncall@example.com")
    topics.confirm_subscription(TopicArn=local, Token=lab.inbox[-1].token)
    rules.put_rule(Name="watch", EventPattern=json.dumps(pattern))
    rules.put_targets(Rule="watch", Targets=[{"Id": "1", "Arn": local, "RoleArn": teller}])
"""

# A bucket and a topic as destinations, and an alarm on age for every queue.
OPERATIONS = (
    WEEK
    + """
home = {"LocationConstraint": "ap-southeast-1"}
s3.create_bucket(Bucket="failures", CreateBucketConfiguration=home)
failures = sns.create_topic(Name="failures")["TopicArn"]
url, arn = new_queue("functions-parked", **week)
admits = as_policy(letting("sns", "sqs:SendMessage", arn))
sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": admits})
sns.subscribe(TopicArn=failures, Protocol="sqs", Endpoint=arn)
for name, net in [("welcome-customer", "arn:aws:s3:::failures"), ("send-statement", failures)]:
    allow(f"{name}-role", ["s3:*", "sns:Publish"], "*")
    lambda_.put_function_event_invoke_config(
        FunctionName=name, DestinationConfig={"OnFailure": {"Destination": net}}
    )
for number, url in enumerate(sqs.list_queues()["QueueUrls"]):
    name = url.rpartition("/")[2]
    boto3.client("cloudwatch").put_metric_alarm(
        AlarmName=f"Queue {number}", Namespace="AWS/SQS",
        MetricName="ApproximateAgeOfOldestMessage",
        Dimensions=[{"Name": "QueueName", "Value": name}], Statistic="Average", Period=300,
        EvaluationPeriods=1 if "parked" in name or "dlq" in name else 3, Threshold=120,
        ComparisonOperator="GreaterThanOrEqualToThreshold", AlarmActions=[given.on_call.arn],
    )
"""
)

PARTS = (TELEMETRY, PAYMENTS, IDENTITY, ALERTS, OPERATIONS)
