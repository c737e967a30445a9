"""`%%aws` cells in a sandbox. The CLI calls this, so its work is guarded and in the ledger too."""

import hmac
import secrets

from botocore import xform_name
from botocore.exceptions import ClientError
from werkzeug.wrappers import Request, Response

from ..cloud.runtime.errors import AwsError
from ..server import guard
from ..server.calls import WireCall
from ..server.server import Server
from .errors import SandboxError
from .sandbox import Sandbox


class Relay(Server):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self.key = secrets.token_hex(16)
        """What the CLI signs with. Other users of this computer can reach the port too."""
        super().__init__()

    def _respond(self, request: Request) -> Response:
        guard.refuse_browsers(request, self.port)
        signature = guard.signature_of(request)
        if not hmac.compare_digest(signature.key.encode(), self.key.encode()):
            raise AwsError("InvalidClientTokenId", "This port serves one notebook alone.", 403)
        call = WireCall(request, guard.read_body(request), signature)
        client = self._sandbox.client(call.service, None if call.service == "iam" else call.region)
        try:
            answer = getattr(client, xform_name(call.operation))(**call.params)
        except ClientError as error:
            answer = error.response
        except SandboxError as error:
            raise AwsError("Sandbox", str(error)) from None
        return call.encode(answer, server_url=None)
