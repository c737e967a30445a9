"""Which requests the server lets in. It runs uploaded code, so no web page may drive it."""

import re
from dataclasses import dataclass

from werkzeug.wrappers import Request

from ..cloud.runtime.errors import AwsError

HOST = "127.0.0.1"
MAX_BODY_BYTES = 72 * 2**20  # Lambda's largest zip, 50 MiB, in Base64

_SCOPE = re.compile(
    r"(?P<key>[^/\s]+)/\d{8}/(?P<region>[a-z0-9-]{1,30})/(?P<name>[a-z0-9-]{1,60})/aws4_request"
)
_SIGNED = re.compile(r"AWS4-HMAC-SHA256 +Credential=([^,\s]+),.*Signature=\w+")


@dataclass(frozen=True)
class Signature:
    """Whom and what a request is signed for. There are no secrets here to verify it with."""

    key: str
    region: str
    name: str


def refuse_browsers(request: Request, port: int) -> None:
    """A page can aim a request at loopback, or rename loopback, but cannot forge these headers."""
    host = request.headers.get("Host", "").lower()
    suffixes = (f":{port}", "") if port == 80 else (f":{port}",)
    if host not in {name + suffix for name in (HOST, "localhost") for suffix in suffixes}:
        raise AwsError(
            "InvalidHost",
            f"The local cloud answers only as http://{HOST}:{port}, not as {host!r}. "
            "Use that endpoint, and for S3, path-style addressing.",
            403,
        )
    from_page = request.headers.get("Sec-Fetch-Site", "none") != "none"
    if from_page or "Origin" in request.headers or "Referer" in request.headers:
        raise AwsError(
            "InvalidOrigin",
            "The local cloud runs uploaded code, so it answers no web page. "
            "Call it from a terminal or a program.",
            403,
        )


def read_body(request: Request) -> bytes:
    too_large = AwsError(
        "RequestEntityTooLarge",
        f"The local cloud takes requests of up to {MAX_BODY_BYTES // 2**20} MiB. "
        "Send less at a time, or upload in parts.",
        413,
    )
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    while chunk := request.stream.read(2**16):
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    return bytes(body)


def signature_of(request: Request) -> Signature:
    header = _SIGNED.match(request.headers.get("Authorization", ""))
    presigned = request.args.get("X-Amz-Credential", "")
    scope = _SCOPE.fullmatch(header[1] if header else presigned)
    if scope and (header or scope["name"] == "s3"):
        return Signature(**scope.groupdict())
    raise AwsError(
        "IncompleteSignature"
        if "Authorization" in request.headers
        else "MissingAuthenticationToken",
        "This request has no Signature Version 4, which is what names its service and Region. "
        "Send it with the AWS CLI or an SDK. Any credentials will do.",
        403,
    )
