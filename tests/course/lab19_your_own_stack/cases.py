from tests.course.attempts import Cases

faults = Cases("three-faults")
faults.right(
    "a handler that raises, and a wider policy",
    faults.edited(
        ("DynamoDBWritePolicy", "DynamoDBCrudPolicy"),
        ('"BatchSize: 5\\n            FunctionResponseTypes: [ReportBatchItemFailures]\\n"',
         '"BatchSize: 1\\n"'),
        ("given.project.drill()",
         "given.project.edit('src/charge.py', 'failures.append(', 'raise  # (')"),
    ),
)  # fmt: skip


def faulty(*edits):
    return faults.edited(("given.project.drill()", ""), *edits)


faults.wrong(
    "the role still only reads, and guarantees.json asks for less",
    "denied",
    "dynamodb:PutItem",
    faulty(('"DynamoDBWritePolicy")', '"DynamoDBReadPolicy")\n'))
    + "given.project.write('guarantees.json', {'send': {'Payments': {'booking': 'B-1'}}})",
)
faults.wrong(
    "keyed on the customer",
    "shared-key",
    "`c-17`",
    faulty(('key=booking["booking"]', 'key=booking["customer"]')),
)
faults.wrong(
    "failures are still ignored",
    "setting-off",
    "ReportBatchItemFailures",
    faulty(("[ReportBatchItemFailures]", "[]")),
)
faults.wrong(
    "today's date in the key",
    "unstable-key",
    "the date changed at midnight",
    faulty(
        ('key=booking["booking"]', 'key=booking["booking"] + __import__("time").strftime("%j")')
    ),
)
faults.wrong(
    "a bracket left open",
    "not-deployed",
    "template.yaml, line",
    faulty(("Failures]", "Failures")),
)

stated = Cases("state-the-guarantees")
stated.right(
    "a host for the call, and an event of one's own",
    stated.edited(
        ('"events/ride.json"', '{"driver": "d-1", "ride": {"ref": "R-100", "fare": 5}}'),
        ("POST https://bank.example.com/transfers", "bank.example.com"),
        ('["sms.example.com"]', '"sms.example.com"'),
    ),
)
stated.wrong(
    "enters at the queue", "misses-the-way-in", "ever paid", stated.edited(('"Rides"', '"Payouts"'))
)
stated.wrong(
    "the text must come once too",
    "false-alarm-repeated",
    "sms.example.com",
    stated.edited(('"Earnings"', '"Earnings", "POST https://sms.example.com/texts"')),
)
stated.wrong(
    "only the transfer",
    "misses-the-earnings",
    "earnings twice",
    stated.edited((', "Earnings"', "")),
)
stated.wrong(
    "the announcement's id",
    "false-alarm-lost",
    "one ride from",
    stated.edited(("$.ride.ref", "$.id")),
)
stated.wrong(
    "no stand-in for the texts",
    "unknown-host",
    "sms.example.com",
    stated.edited(('"hosts": ["sms.example.com"],', "")),
)
stated.wrong(
    "a misspelt option", "unreadable", "Did you mean 'hosts'", stated.edited(('"hosts"', '"host"'))
)

CASES = [faults, stated]
