from tests.course.attempts import Cases, set_queue

nets = Cases("three-safety-nets")
DESTINATION = 'DestinationConfig={"OnFailure": {"Destination": failures}}'
nets.right(
    "a function DLQ for the topic",
    nets.edited(
        ("put_function_event_invoke_config", "update_function_configuration"),
        (DESTINATION, "DeadLetterConfig={'TargetArn': failures}"),
    ),
)
nets.wrong(
    "standard forgotten",
    "no-redrive-policy",
    "payments has no",
    nets.edited(("redrive_to(given.queue,", "print(given.queue,")),
)
nets.wrong(
    "FIFO forgotten",
    "no-redrive-policy",
    "entries.fifo has no",
    nets.edited(("redrive_to(given.fifo_queue,", "print(given.fifo_queue,")),
)
nets.wrong(
    "topic forgotten",
    "no-destination",
    "record-event has no",
    nets.edited(("lambda_.put_function_event_invoke_config", "dict")),
)
nets.wrong(
    "one queue for two",
    "shared-net",
    "payments-dlq",
    nets.edited(("failed-events", "payments-dlq")),
)
nets.wrong(
    "too patient",
    "too-many-receives",
    "50 minutes",
    nets.edited(('"maxReceiveCount": 5', '"maxReceiveCount": 100')),
)

DAY = 86_400
retention = Cases("dlq-retention")
retention.right("exactly ten days", set_queue("given.dlq", MessageRetentionPeriod=10 * DAY))
retention.wrong(
    "seven days",
    "counts-from-send",
    "original send",
    set_queue("given.dlq", MessageRetentionPeriod=7 * DAY),
)
retention.wrong(
    "nine days",
    "counts-from-send",
    "after 6 days",
    set_queue("given.dlq", MessageRetentionPeriod=9 * DAY),
)
retention.wrong(
    "five days", "too-short", "5 days", set_queue("given.dlq", MessageRetentionPeriod=5 * DAY)
)
retention.wrong(
    "the source", "wrong-queue", "you lengthened", set_queue(MessageRetentionPeriod=14 * DAY)
)
retention.wrong(
    "a short source",
    "expired-in-source",
    "does not dead-letter",
    retention.edited() + set_queue(MessageRetentionPeriod=DAY),
)

alarm = Cases("dlq-alarm")
DEPTH, CONFIRM = "ApproximateNumberOfMessagesVisible", "sns.confirm_subscription"
alarm.right(
    "a text message, five-minute sums and OK actions",
    alarm.edited(
        ('"email", Endpoint="on-call@example.com"', '"sms", Endpoint="+12025550123"'),
        (CONFIRM + "(TopicArn=given.topic.arn, Token=lab.inbox[-1].token)", ""),
        ("Period=60", "Period=300, OKActions=[given.topic.arn]"),
        ('"Maximum"', '"Sum"'),
        ("GreaterThanThreshold", "GreaterThanOrEqualToThreshold"),
        ("Threshold=0", "Threshold=1"),
    ),
)
WITH_MATH = (
    alarm.edited().partition("cloudwatch.put_metric_alarm")[0]
    + """
def depth(state):
    metric = {"Namespace": "AWS/SQS", "MetricName": f"ApproximateNumberOfMessages{state}",
        "Dimensions": [{"Name": "QueueName", "Value": given.dlq.name}]}
    return {"Id": state.lower(), "ReturnData": False,
        "MetricStat": {"Metric": metric, "Period": 60, "Stat": "Maximum"}}
held = {"Id": "held", "Expression": "FILL(visible, 0) + notvisible"}
cloudwatch.put_metric_alarm(AlarmName=lab.name("dead-letters"), EvaluationPeriods=1,
    Metrics=[depth("Visible"), depth("NotVisible"), held], AlarmActions=[given.topic.arn],
    ComparisonOperator="GreaterThanThreshold", Threshold=0)
"""
)
alarm.right("metric math over two depths", WITH_MATH)
alarm.wrong(
    "a threshold out of reach",
    "threshold",
    "The unit of ApproximateNumberOfMessagesVisible is Count",
    WITH_MATH.replace("Threshold=0", "Threshold=1000"),
)
alarm.wrong(
    "metric math that multiplies",
    "threshold",
    "waits for FILL(visible, 0) * notvisible GreaterThanThreshold 0",
    WITH_MATH.replace("+ notvisible", "* notvisible"),
)
alarm.wrong(
    "metric math that is always breached",
    "false-alarm",
    "ApproximateNumberOfMessagesVisible and ApproximateNumberOfMessagesNotVisible of",
    WITH_MATH.replace("+ notvisible", ">= notvisible"),
)
alarm.right(
    "beside a rule that fires every minute, for ever",
    alarm.edited()
    + "boto3.client('events').put_rule(Name='tick', ScheduleExpression='rate(1 minute)')",
)
alarm.right("a period of a day", alarm.edited(("Period=60", "Period=86400")))
alarm.right("the DLQ's age", alarm.edited((DEPTH, "ApproximateAgeOfOldestMessage")))
alarm.right(
    "a rule in place of an action",
    alarm.edited(("AlarmActions=[given.topic.arn],", ""))
    + """
rules = {"Effect": "Allow", "Principal": {"Service": "events.amazonaws.com"},
    "Action": "sns:Publish", "Resource": given.topic.arn}
sns.set_topic_attributes(TopicArn=given.topic.arn, AttributeName="Policy",
    AttributeValue=json.dumps({"Version": "2012-10-17", "Statement": [rules]}))
events = boto3.client("events")
pattern = {"source": ["aws.cloudwatch"], "detail": {"state": {"value": ["ALARM"]}}}
events.put_rule(Name="alarms", EventPattern=json.dumps(pattern))
events.put_targets(Rule="alarms", Targets=[{"Id": "on-call", "Arn": given.topic.arn}])
""",
)
alarm.wrong(
    "silence is breaching",
    "false-alarm",
    "7 hours without any traffic",
    alarm.edited(('"notBreaching"', '"breaching"')),
)
alarm.wrong(
    "no alarm",
    "no-alarm",
    "no CloudWatch alarm",
    alarm.edited(("cloudwatch.put_metric_alarm", "dict")),
)
alarm.wrong(
    "messages sent", "sent-metric", "leaves out", alarm.edited((DEPTH, "NumberOfMessagesSent"))
)
alarm.wrong(
    "the attribute's name",
    "wrong-metric",
    "any name",
    alarm.edited((DEPTH, "ApproximateNumberOfMessages")),
)
alarm.wrong(
    "the source",
    "wrong-dimension",
    "QueueName=payments.",
    alarm.edited(("given.dlq.name", "given.queue.name")),
)
alarm.wrong(
    "the ARN", "wrong-dimension", "arn:aws:sqs", alarm.edited(("given.dlq.name", "given.dlq.arn"))
)
alarm.wrong(
    "more than one",
    "threshold",
    "GreaterThanThreshold 1",
    alarm.edited(("Threshold=0", "Threshold=1")),
)
alarm.wrong(
    "zero or more",
    "false-alarm",
    "was empty",
    alarm.edited(("GreaterThanThreshold", "GreaterThanOrEqualToThreshold")),
)
alarm.wrong(
    "any error",
    "false-alarm",
    "It watches Errors",
    alarm.edited(
        ("AWS/SQS", "AWS/Lambda"),
        (DEPTH, "Errors"),
        ("QueueName", "FunctionName"),
        ("given.dlq.name", "given.function.name"),
    ),
)
alarm.wrong(
    "three errors",
    "false-alarm",
    "It watches Errors",
    alarm.edited(
        ("AWS/SQS", "AWS/Lambda"),
        (DEPTH, "Errors"),
        ("QueueName", "FunctionName"),
        ("given.dlq.name", "given.function.name"),
        ('"Maximum"', '"Sum"'),
        ("Period=60", "Period=300"),
        ("Threshold=0", "Threshold=2"),
    ),
)
alarm.wrong(
    "many periods",
    "too-slow",
    "15 minutes",
    alarm.edited(("EvaluationPeriods=1", "EvaluationPeriods=15")),
)
alarm.wrong(
    "no action", "no-action", "AlarmActions", alarm.edited(("AlarmActions=[given.topic.arn],", ""))
)
alarm.wrong(
    "no such topic",
    "action-failed",
    "does not exist",
    alarm.edited(("[given.topic.arn]", "[given.topic.arn + '-x']")),
)
alarm.wrong("unconfirmed", "unconfirmed", "never confirmed", alarm.edited((CONFIRM, "dict")))
alarm.wrong(
    "no subscriber",
    "no-subscriber",
    "no subscription",
    alarm.edited(
        ("sns.subscribe", "dict"),
        (CONFIRM + "(TopicArn=given.topic.arn, Token=lab.inbox[-1].token)", ""),
    ),
)

redrive = Cases("fix-then-redrive")
FIX = 'payment["amount"] = int(str(payment["amount"]).replace(",", ""))'
MOVE = "sqs.start_message_move_task(SourceArn=dlq_arn, MaxNumberOfMessagesPerSecond=5)"
BY_HAND = """import time
    dlq, source = (sqs.get_queue_url(QueueName=n)["QueueUrl"] for n in ("payments-dlq", "payments"))
    while batch := sqs.receive_message(QueueUrl=dlq, WaitTimeSeconds=1).get("Messages"):
        sqs.send_message(QueueUrl=source, MessageBody=batch[0]["Body"])
        sqs.delete_message(QueueUrl=dlq, ReceiptHandle=batch[0]["ReceiptHandle"])
        time.sleep(0.1)"""
redrive.right("at the limit", redrive.edited(("PerSecond=5", "PerSecond=10")))
redrive.right(
    "slowly, to a named queue",
    redrive.edited(("PerSecond=5", "PerSecond=1, DestinationArn=dlq_arn.removesuffix('-dlq')")),
)
redrive.right("by hand", redrive.edited((MOVE, BY_HAND)))
redrive.wrong("no fix", "not-fixed", "deploy the fix first", redrive.edited((FIX, "pass")))
redrive.wrong(
    "fix not deployed", "not-fixed", "only moves", redrive.edited(("lab.deploy", "print"))
)
redrive.wrong(
    "no cap", "too-fast", "scaled up", redrive.edited((", MaxNumberOfMessagesPerSecond=5", ""))
)
redrive.wrong(
    "fifteen a second", "too-fast", "10 a second", redrive.edited(("PerSecond=5", "PerSecond=15"))
)
redrive.wrong(
    "swallows the ledger's errors",
    "swallowed",
    "was lost",
    redrive.edited(
        ("ledger.record(payment)", "try: ledger.record(payment)\n        except Exception: pass")
    ),
)
redrive.wrong("no redrive", "not-moved", "payments-dlq", redrive.edited((MOVE, "pass")))
redrive.wrong(
    "purges",
    "discarded",
    "your redrive",
    redrive.edited(
        (MOVE, "sqs.purge_queue(QueueUrl=sqs.get_queue_url(QueueName='payments-dlq')['QueueUrl'])")
    ),
)
redrive.wrong(
    "copies",
    "left-in-dlq",
    "without deleting",
    redrive.edited((MOVE, BY_HAND.replace("sqs.delete_message", "dict"))),
)
redrive.wrong(
    "cuts at the comma",
    "wrong-amount",
    "its amount was",
    redrive.edited((FIX, 'payment["amount"] = int(str(payment["amount"]).split(",")[0])')),
)
redrive.wrong(
    "guesses zero",
    "wrong-amount",
    "`twelve`, and became `0`",
    redrive.edited(
        (FIX, 'payment["amount"] = int("0" + "".join(filter(str.isdigit, str(payment["amount"]))))')
    ),
)
redrive.wrong(
    "skips nonsense",
    "swallowed",
    "thrown away",
    redrive.edited((FIX, 'if payment["amount"] == "twelve": continue\n        ' + FIX)),
)
redrive.wrong(
    "breaks plain numbers",
    "raises",
    "AttributeError",
    redrive.edited(('str(payment["amount"])', 'payment["amount"]')),
)

CASES = [nets, retention, alarm, redrive]
