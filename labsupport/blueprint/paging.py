"""Reading an AWS listing to its end. botocore has no paginator for several that we need."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import jmespath

# Each parameter that asks for the next page, and where a page has its value (botocore's models).
_NEXT_PAGE = {
    parameter: jmespath.compile(path)
    for parameter, path in {
        "NextToken": "NextToken",
        "nextToken": "nextToken",
        "position": "position",
        "Marker": "NextMarker || IsTruncated && !KeyCount && (Contents[-1].Key || Marker)",
        "ContinuationToken": "NextContinuationToken || ContinuationToken",
        "KeyMarker": "IsTruncated && NextKeyMarker",
        "VersionIdMarker": "IsTruncated && NextVersionIdMarker",
        "UploadIdMarker": "IsTruncated && NextUploadIdMarker",
        "ExclusiveStartTableName": "LastEvaluatedTableName",
        "ExclusiveStartDeliveryStreamName": "HasMoreDeliveryStreams && DeliveryStreamNames[-1]",
        "ExclusiveStartStreamName": "HasMoreStreams && !NextToken && StreamNames[-1]",
        "ExclusiveStartShardId": "StreamDescription | HasMoreShards && Shards[-1].ShardId",
        "ExclusiveStartTagKey": "HasMoreTags && Tags[-1].Key",
    }.items()
}


def pages(call: Callable[..., Mapping[str, Any]], path: str, /, **params: Any) -> Iterator[Any]:
    """Each item of the list that the JMESPath `path` finds, on every page of `call(**params)`."""
    asked: dict[str, str] = {}
    while True:
        page = call(**params | asked)
        yield from jmespath.search(path, page) or ()
        onward = {name: token for name, at in _NEXT_PAGE.items() if (token := at.search(page))}
        if not onward or onward == asked:  # S3's last page repeats the token that asked for it
            return
        asked = onward
