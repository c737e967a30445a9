"""What a call to DynamoDB needs permission for.

Source: Service Authorization Reference.
"""

from collections.abc import Iterator

from ...runtime.service import Call, table_arn

_TRANSACTION_ACTIONS = {
    "Put": "PutItem",
    "Get": "GetItem",
    "Update": "UpdateItem",
    "Delete": "DeleteItem",
    "ConditionCheck": "ConditionCheckItem",
}


def needs(call: Call) -> Iterator[tuple[str, str]]:
    params = call.params
    if "TransactItems" in params:
        for step in params["TransactItems"]:
            for kind, request in step.items():
                yield _TRANSACTION_ACTIONS[kind], table_arn(call, request["TableName"])
    elif "TableName" in params or "RequestItems" in params:
        index = f"/index/{params['IndexName']}" if "IndexName" in params else ""
        for table in params.get("RequestItems") or [params.get("TableName", "")]:
            yield call.operation, table_arn(call, table) + index
    else:
        yield call.operation, "*"
