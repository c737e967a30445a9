"""An HTTP server on loopback, in front of whichever local cloud is running."""

import re
import socket
import threading
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self
from urllib.parse import unquote

from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

from ..cloud import Cloud, running
from ..cloud.runtime.errors import AwsError
from ..cloud.runtime.service import Json
from ..cloud.services.sqs.settings import MAX_WAIT_SECONDS
from ..cloud.shared.http_messages import HttpRequest
from . import errors, guard
from .addresses import API, CODE
from .calls import WireCall
from .guard import HOST
from .lag import Lag
from .pace import GLANCE_SECONDS, Pace

SILENT_CLIENT_SECONDS = 30

_API_TARGET = re.compile(rf"{API}(?P<region>[\w-]+)/(?P<id>\w+)(?P<target>[/?].*)?")


class _Handler(WSGIRequestHandler):
    timeout = SILENT_CLIENT_SECONDS
    disable_nagle_algorithm = True

    def log(self, *args: Any, **kwargs: Any) -> None:
        """Lines from this thread would land in whichever cell is running."""

    def send_response(self, code: int, message: str | None = None) -> None:
        """Without the real date, since the server gives its own."""
        self.send_response_only(code, message)


class Server:
    """Without a `pace`, the clock moves only as it does for the notebook's own calls."""

    def __init__(self, port: int = 0, pace: Pace | None = None, lag: Lag | None = None) -> None:
        self._pace, self._lag = pace, lag
        # Bound here because werkzeug would end the process if the port were taken.
        with socket.create_server((HOST, port)) as listener:
            self.port: int = listener.getsockname()[1]
            self._server = make_server(
                HOST, self.port, self._application, True, 1, _Handler, fd=listener.fileno()
            )
        self.url = f"http://{HOST}:{self.port}"
        threading.Thread(
            target=self._server.serve_forever, args=[GLANCE_SECONDS], name="server", daemon=True
        ).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()

    def _application(self, environ: Any, start_response: Any) -> Iterable[bytes]:
        request = Request(environ)
        try:
            response = self._respond(request)
        except Exception as error:
            failure = errors.as_aws_error(error).response()
            response = errors.encode(errors.likely_protocol(request), failure)
        response.date = self._pace.now if self._pace else datetime.now(UTC)
        return response(environ, start_response)

    def _respond(self, request: Request) -> Response:
        guard.refuse_browsers(request, self.port)
        body, cloud = guard.read_body(request), running()
        if cloud is None:
            raise AwsError("NoLocalCloud", "No local cloud is running. Run the lab's first cell.")
        if self._pace:
            self._pace.catch_up()
        if request.path.startswith(CODE):
            response = _function_code(cloud, request)
        elif request.path.startswith(API):
            response = _api_response(cloud, request, body)
        else:
            call = WireCall(request, body, guard.signature_of(request))
            ask = partial(self._answer, cloud, call)
            answer = self._lag.answer(call, ask) if self._lag else ask()
            response = call.encode(answer, self.url)
        if self._pace:
            self._pace.hold_until(cloud.clock.now)
        return response

    def _answer(self, cloud: Cloud, call: WireCall) -> Json:
        if self._pace is None or call.operation != "ReceiveMessage":
            return call.ask(cloud)
        # In one piece, a long poll would jump the clock past what others send meanwhile.
        wait = call.params.get("WaitTimeSeconds", _default_wait(cloud, call))
        if not 0 < wait <= MAX_WAIT_SECONDS:
            return call.ask(cloud)
        deadline = cloud.clock.now + wait
        while True:
            answer = call.ask(cloud, WaitTimeSeconds=0)
            over = answer.keys() & {"Messages", "Error"} or cloud.clock.now >= deadline
            if over or not self._pace.glance():
                return answer


def _default_wait(cloud: Cloud, call: WireCall) -> int:
    place = ":".join([call.region, *call.params["QueueUrl"].rstrip("/").split("/")[-2:]])
    queue = cloud.sqs.queues.get(f"arn:aws:sqs:{place}")
    return queue.settings.wait if queue else 0


def _function_code(cloud: Cloud, request: Request) -> Response:
    try:
        archive = cloud.download(unquote(request.environ["RAW_URI"].removeprefix(CODE)))
    except KeyError:
        raise AwsError("NoSuchKey", "No code is here. Call GetFunction for its URL.", 404) from None
    return Response(archive, mimetype="application/zip")


def _api_response(cloud: Cloud, request: Request, body: bytes) -> Response:
    named = _API_TARGET.fullmatch(request.environ["RAW_URI"])
    if named is None:
        raise AwsError("NotFound", f"An API's path here is {API}REGION/API_ID/STAGE/….", 404)
    host = f"{named['id']}.execute-api.{named['region']}.amazonaws.com"
    headers = [(name, host if name == "Host" else value) for name, value in request.headers]
    sent = HttpRequest(request.method, named["target"] or "/", headers, body)
    apis = cloud.apigateway
    try:
        answer = cloud.engine.run(
            lambda: apis.request(apis.resolve("https", host, 443), sent, None)
        )
    except ConnectionError as error:
        raise AwsError("NotFound", str(error), 404) from None
    return Response(answer.body, answer.status, answer.headers)
