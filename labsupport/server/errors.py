"""Any error as one of AWS's, spelt as each of its protocols spells it."""

import json
from xml.sax.saxutils import escape

from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Request, Response

from ..cloud.runtime import moto_backend
from ..cloud.runtime.errors import AwsError, NotModelledError, RunawayError
from ..cloud.runtime.service import Json

CBOR = "smithy-rpc-v2-cbor"


def likely_protocol(request: Request) -> str:
    """For a request that was refused before its operation was known."""
    signed = request.headers.get("Authorization", request.args.get("X-Amz-Credential", ""))
    if "/s3/aws4_request" in signed:
        return "rest-xml"
    if request.mimetype == "application/x-www-form-urlencoded":
        return "ec2" if "/ec2/aws4_request" in signed else "query"
    return CBOR if "smithy-protocol" in request.headers else "json"


def encode(protocol: str, failure: Json) -> Response:
    """`failure` is as botocore would have parsed it, so that it parses to the same again."""
    error, metadata = dict(failure["Error"]), failure["ResponseMetadata"]
    status, request_id = metadata["HTTPStatusCode"], metadata.get("RequestId", "")
    fields = {k: v for k, v in failure.items() if k not in ("Error", "ResponseMetadata")}
    query_code = error.pop("QueryErrorCode", None)
    if protocol in ("query", "ec2", "rest-xml"):
        inner = "".join(f"<{k}>{escape(str(v))}</{k}>" for k, v in (error | fields).items())
        document = {
            "rest-xml": "<Error>{}</Error>",
            "query": "<ErrorResponse><Error>{}</Error><RequestId>{}</RequestId></ErrorResponse>",
            "ec2": "<Response><Errors><Error>{}</Error></Errors>"
            "<RequestID>{}</RequestID></Response>",
        }
        return Response(document[protocol].format(inner, request_id), status, mimetype="text/xml")
    code = query_code or error["Code"]
    headers = {"X-Amzn-ErrorType": code}
    if "Type" in error:
        headers["X-Amzn-Query-Error"] = f"{error['Code']};{error['Type']}"
    body = {"__type": code, "message": error.get("Message", ""), **fields}
    if protocol == CBOR:
        headers["Smithy-Protocol"] = "rpc-v2-cbor"
        return Response(moto_backend.to_cbor(body), status, headers, mimetype="application/cbor")
    return Response(json.dumps(body), status, headers, mimetype="application/json")


def as_aws_error(error: Exception) -> AwsError:
    """None is a 500, since a client would only try again."""
    match error:
        case AwsError():
            return error
        case NotModelledError():
            return AwsError("NotModelled", str(error), 501)
        case RunawayError():
            return AwsError("SimulationLimit", str(error))
        case HTTPException() | OSError():
            return AwsError("IncompleteBody", "The request's body was cut short. Send it again.")
    return AwsError(
        "InvalidRequest",
        f"The local cloud could not make sense of this request ({error!r}). Check its parameters.",
    )
