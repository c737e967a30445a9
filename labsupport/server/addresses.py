"""AWS's URLs and the server's. Whatever the server hands out must lead back to it."""

import re
from typing import Any
from urllib.parse import quote

# No bucket's name has an underscore, so these hide nothing of S3's.
API, CODE = "/_api/", "/_code/"

_API = re.compile(r"https://(\w+)\.execute-api\.([\w-]+)\.amazonaws\.com")
_QUEUE = re.compile(r"https://sqs\.[\w-]+\.amazonaws\.com")
_QUEUE_MEMBERS = ("QueueUrl", "QueueUrls", "queueUrls")


def point_at(server: str, operation: str, params: dict[str, Any], result: dict[str, Any]) -> None:
    """Rewrites `result` in place. What a user stored, such as a message, is left as it is."""
    for name in result.keys() & _QUEUE_MEMBERS:
        urls = result[name]
        result[name] = (
            _QUEUE.sub(server, urls)
            if isinstance(urls, str)
            else [_QUEUE.sub(server, u) for u in urls]
        )
    if "ApiEndpoint" in result:
        result["ApiEndpoint"] = with_apis(server, result["ApiEndpoint"])
    match operation:
        case "GetApis":
            apis = result["Items"]
            result["Items"] = [
                a | {"ApiEndpoint": with_apis(server, a["ApiEndpoint"])} for a in apis
            ]
        case "GetExport" | "ExportApi":
            result["body"] = with_apis(server, result["body"].decode()).encode()
        case "GetFunction":
            result["Code"]["Location"] = server + CODE + quote(result["Code"]["Location"], safe="")
        case "CreateBucket":
            result["Location"] = f"{server}/{params['Bucket']}"
        case "CompleteMultipartUpload":
            result["Location"] = f"{server}/{params['Bucket']}/{quote(params['Key'])}"


def with_apis(server: str, text: str) -> str:
    return _API.sub(rf"{server}{API}\2/\1", text)
