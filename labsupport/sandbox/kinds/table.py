"""A DynamoDB table."""

import re
from typing import Any

import jmespath

from ...cloud.runtime.service import Json
from ..account import Service
from ..ownership import Change, Naming, Target
from ._base import TAGGING, Creation, Kind, Listed, Listing, Readiness, Turn, by_name

_PARTIQL_WRITE = re.compile(r'\s*(?:INSERT\s+INTO|UPDATE|DELETE\s+FROM)\s+"([\w.-]+)"\s', re.I)
_PARTIQL_READ = re.compile(r"\s*(EXISTS\s*\(\s*)?SELECT\s", re.I)


def _tables_written(params: Json) -> list[str]:
    """A statement that is not understood stands for its table, and so is refused."""
    statements = jmespath.search("[[@], Statements, TransactStatements][].Statement", params)
    writes = (str(text) for text in statements if not _PARTIQL_READ.match(str(text)))
    return [found[1] if (found := _PARTIQL_WRITE.match(t)) else f"the table in {t}" for t in writes]


class Table(Kind):
    name, service, turn = "table", "dynamodb", Turn.STORES
    naming = Naming(
        "arn:aws:dynamodb:{region}:{account}:table/",
        then="/(stream|index)/[^/]+",
        parameters=("TableName",),
    )
    blueprint_field = "tables"
    creation = Creation("CreateTable", "TableName")
    billed = "for the items that it stores"
    readiness = Readiness(
        ("CreateTable", "UpdateTable"), "DescribeTable", "TableName", "[Table.TableStatus]"
    )
    changes = (
        Change(
            """CreateTable UpdateTable DeleteTable UpdateTimeToLive UpdateContinuousBackups
            EnableKinesisStreamingDestination UpdateKinesisStreamingDestination
            DisableKinesisStreamingDestination""",
            Target("TableName"),
        ),
        Change(f"{TAGGING} PutResourcePolicy DeleteResourcePolicy", Target("ResourceArn")),
        Change("PutItem UpdateItem DeleteItem", Target("TableName"), traffic=True),
        Change("BatchWriteItem", Target("RequestItems && keys(RequestItems)"), traffic=True),
        Change("TransactWriteItems", Target("TransactItems[].*[].TableName"), traffic=True),
        Change(
            "ExecuteStatement BatchExecuteStatement ExecuteTransaction",
            Target(_tables_written, optional=True),
        ),
    )
    other_reads = ("Query", "Scan", "BatchGetItem", "TransactGetItems")
    listings = (Listing("ListTables", "TableNames"),)
    typical_actions = ("dynamodb:CreateTable", "dynamodb:DeleteTable")

    def listed(self, dynamodb: Service) -> Listed:
        return by_name(dynamodb.all("ListTables", "TableNames"))

    def tags(self, dynamodb: Service, name: str) -> Any:
        return list(
            dynamodb.all("ListTagsOfResource", "Tags", ResourceArn=self.arn(dynamodb, name))
        )

    def delete(self, dynamodb: Service, name: str) -> None:
        if dynamodb("DescribeTable", TableName=name)["Table"].get("DeletionProtectionEnabled"):
            dynamodb("UpdateTable", TableName=name, DeletionProtectionEnabled=False)
        dynamodb("DeleteTable", TableName=name)


KIND = Table()
