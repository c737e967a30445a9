"""Reading an AWS listing to its end. botocore has no paginator for several that we need."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import jmespath

# From botocore's models: what on a page says that there may be more, the parameter that asks for
# it, and where the page has that parameter's value.
_NEXT_PAGE = (
    ("NextToken", "NextToken", "NextToken"),
    ("nextToken", "nextToken", "nextToken"),
    ("position", "position", "position"),
    ("NextMarker", "Marker", "NextMarker"),
    ("IsTruncated", "Marker", "!NextMarker && !KeyCount && (Contents[-1].Key || Marker)"),
    ("IsTruncated", "KeyMarker", "NextKeyMarker"),
    ("IsTruncated", "VersionIdMarker", "NextVersionIdMarker"),
    ("IsTruncated", "UploadIdMarker", "NextUploadIdMarker"),
    ("ContinuationToken", "ContinuationToken", "NextContinuationToken || ContinuationToken"),
    ("NextContinuationToken", "ContinuationToken", "NextContinuationToken"),
    ("LastEvaluatedTableName", "ExclusiveStartTableName", "LastEvaluatedTableName"),
    ("HasMoreDeliveryStreams", "ExclusiveStartDeliveryStreamName", "DeliveryStreamNames[-1]"),
    ("HasMoreStreams", "ExclusiveStartStreamName", "!NextToken && StreamNames[-1]"),
    ("HasMoreTags", "ExclusiveStartTagKey", "Tags[-1].Key"),
    (
        "StreamDescription",
        "ExclusiveStartShardId",
        "StreamDescription | HasMoreShards && Shards[-1].ShardId",
    ),
)


def pages(call: Callable[..., Mapping[str, Any]], path: str, /, **params: Any) -> Iterator[Any]:
    """Each item of the list that the JMESPath `path` finds, on every page of `call(**params)`."""
    asked: dict[str, str] = {}
    while True:
        page = call(**params | asked)
        yield from jmespath.search(path, page) or ()
        onward = {
            parameter: token
            for sign, parameter, at in _NEXT_PAGE
            if page.get(sign) and (token := jmespath.search(at, page))
        }
        if not onward or onward == asked:  # S3's last page repeats the token that asked for it
            return
        asked = onward
