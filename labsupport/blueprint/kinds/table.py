"""DynamoDB tables, without their items."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...cloud import Cloud
from ...cloud.runtime.service import Json
from ..figures import Box, Look
from ..kind import Kind
from ..paging import pages
from ..resource import Resource, owner_of, pick
from ..source import Source

if TYPE_CHECKING:
    from ..model import Blueprint


_INDEX = ("IndexName", "KeySchema", "Projection")


@dataclass(frozen=True)
class Table(Resource):
    settings: Json
    ttl_attribute: str | None = None

    @property
    def name(self) -> str:
        return str(self.settings["TableName"])


class Tables(Kind[Table]):
    noun = "table"
    service = "dynamodb"
    created_by = (
        "CreateTable",
        "ImportTable",
        "RestoreTableFromBackup",
        "RestoreTableToPointInTime",
    )
    fields = ("tables",)
    restore_order = 40
    look = Look("green", "square", filled=True)
    box_order = 50
    named_in = ("variable", "integration")
    may_be_hidden = True

    def read(self, source: Source) -> Iterator[Table]:
        dynamodb = source.client("dynamodb")
        for name in pages(dynamodb.list_tables, "TableNames"):
            table = dynamodb.describe_table(TableName=name)["Table"]
            settings = pick(table, ("TableName", "KeySchema", "AttributeDefinitions"))
            for kind in ("GlobalSecondaryIndexes", "LocalSecondaryIndexes"):
                if table.get(kind):
                    settings[kind] = [pick(index, _INDEX) for index in table[kind]]
            if table.get("DeletionProtectionEnabled"):
                settings["DeletionProtectionEnabled"] = True
            ttl = dynamodb.describe_time_to_live(TableName=name)["TimeToLiveDescription"]
            expiring = ttl["TimeToLiveStatus"] in ("ENABLED", "ENABLING")
            yield Table(table["TableArn"], settings, ttl["AttributeName"] if expiring else None)

    def restore(self, built: "Blueprint", cloud: Cloud) -> None:
        for table in built.tables:
            dynamodb = owner_of(cloud, table.arn)
            dynamodb.create_table(**table.settings, BillingMode="PAY_PER_REQUEST")
            if table.ttl_attribute:
                expiry = {"Enabled": True, "AttributeName": table.ttl_attribute}
                dynamodb.update_time_to_live(TableName=table.name, TimeToLiveSpecification=expiry)

    def boxes(self, built: "Blueprint") -> Iterator[Box]:
        return (Box(table.arn, table.name) for table in built.tables)


KIND = Tables()
