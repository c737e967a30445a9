"""The DynamoDB tables that moto keeps."""

from collections.abc import Iterable
from typing import Any

from ..arns import parse
from .state import is_loaded


def table_names(account: str, regions: Iterable[str]) -> list[str]:
    if not is_loaded("dynamodb"):
        return []
    from moto.dynamodb.models import dynamodb_backends

    in_use = dynamodb_backends[account]
    return [name for region in regions if region in in_use for name in in_use[region].tables]


class StoredTable:
    """A DynamoDB table, reached without the cost of a call. False if there is none."""

    def __init__(self, arn: str) -> None:
        from moto.dynamodb.models import dynamodb_backends

        _, region, account, resource = parse(arn)
        self._backend = dynamodb_backends[account][region]
        self._table: Any = self._backend.tables.get(resource.removeprefix("table/"))

    def __bool__(self) -> bool:
        return self._table is not None

    @property
    def ttl_attribute(self) -> str | None:
        enabled = self and self._table.ttl["TimeToLiveStatus"] == "ENABLED"
        return self._table.ttl["AttributeName"] if enabled else None

    def is_keyed_by(self, attributes: Iterable[str]) -> bool:
        return set(self._key_names()) <= set(attributes)

    def key_of(self, item: dict[str, Any]) -> dict[str, Any]:
        """`item` is as boto3 holds it, and the key as moto does."""
        return {name: _as_stored(item[name]) for name in self._key_names()}

    def keys(self) -> list[dict[str, Any]]:
        names, items = self._key_names(), self._table.all_items()
        return [{n: {i.attrs[n].type: i.attrs[n].value} for n in names} for i in items]

    def key_schema(self, index: str | None = None) -> list[dict[str, str]]:
        """The partition key first. Empty if there is no such index."""
        indexes = {one.name: one for one in (*self._table.global_indexes, *self._table.indexes)}
        schema = getattr(indexes.get(index) if index else self._table, "schema", [])
        return sorted(map(dict, schema), key=lambda part: part["KeyType"])

    def item(self, naming: dict[str, Any]) -> dict[str, Any] | None:
        """The one with the key in `naming`, which a call that is yet to be refused may lack."""
        from moto.dynamodb.models.utilities import dynamo_to_dict

        try:
            found = self._backend.get_item(self._table.name, self.key_of(naming))
        except (LookupError, ArithmeticError, TypeError):
            return None
        return None if found is None else dict(dynamo_to_dict(found.attrs))

    def number(self, key: dict[str, Any], attribute: str) -> float | None:
        item = self._backend.get_item(self._table.name, key)
        value = item.attrs.get(attribute) if item is not None else None
        return float(value.value) if value is not None and value.type == "N" else None

    def delete(self, key: dict[str, Any]) -> None:
        self._table.delete_item(*self._backend.get_keys_value(self._table, key))

    def _key_names(self) -> list[str]:
        return [name for name in (self._table.hash_key_attr, self._table.range_key_attr) if name]


def _as_stored(value: dict[str, Any]) -> dict[str, Any]:
    return {"B": value["B"].encode()} if isinstance(value.get("B"), str) else dict(value)
