"""Lab 11's last exercise: an API of either kind in front of a queue."""

import json

from ...blueprint import Blueprint
from ...cloud.runtime.arns import name_of
from ...cloud.runtime.service import Json
from ...grading import Drill, Evidence, Exercise, MistakeError
from ...plots.charts.responses import was_stored
from ...staging import Builder, Given, policy
from ..shared import telemetry
from ..shared.direct_diagnoses import (
    PATIENCE_SECONDS,
    answers_by_label,
    excerpt,
    holds,
    is_success,
    require_accepted,
)
from ..shared.telemetry import QUEUE

_CONTENT_TYPE = "integration.request.header.Content-Type"
_REFUSED = ("bad-character", "shut-out")


class ApiToQueue(Exercise):
    id = "api-to-queue"
    title = "An API in front of a queue"
    needs = (("queue", QUEUE),)
    sent = (
        "2 orders to POST /orders, one with & + and % in it. Then one while SQS was down, one with "
        "a character that SQS forbids, and one while the queue refused everybody."
    )
    expected = f"the two in {QUEUE} unchanged and answered 2xx, and an error for each of the rest."
    hints = (
        "An HTTP API takes four calls on `boto3.client('apigatewayv2')`: `create_api`, "
        "`create_integration`, `create_route` and `create_stage`.",
        'The integration has `IntegrationType="AWS_PROXY"`, '
        '`IntegrationSubtype="SQS-SendMessage"`, `PayloadFormatVersion="1.0"`, `CredentialsArn` '
        "and `RequestParameters`.",
        'The parameters are `QueueUrl` and `"MessageBody": "$request.body"`. The route\'s `Target` '
        'is `"integrations/"` and the id. The stage `"$default"` needs `AutoDeploy=True`.',
        "A REST API's integration has the URI `…:sqs:path/ACCOUNT/orders` and the template "
        "`Action=SendMessage&MessageBody=$util.urlEncode($input.body)`. Its `requestParameters` "
        f"map `{_CONTENT_TYPE}` to `'application/x-www-form-urlencoded'`, with those quotes.",
    )

    def stage(self, builder: Builder) -> Given:
        return telemetry.queue_and_role(builder)

    def drill(self, drill: Drill) -> list[Json]:
        url, amount = _orders_url(drill.blueprint), drill.random.randint(100, 9_000)
        orders = [
            {"id": "order-1", "item": "laksa", "amount": amount},
            {"id": "order-2", "item": "fish & chips + tea", "voucher": "10%25", "amount": 950},
        ]
        if url:
            for order in orders:
                drill.cloud.apigateway.request_later(0, "POST", url, order)
                drill.wait(PATIENCE_SECONDS)
            drill.cloud.disrupt("sqs", 1)
            drill.cloud.apigateway.request_later(0, "POST", url, orders[0] | {"id": "in-outage"})
            drill.wait(PATIENCE_SECONDS)
            _post_refused_orders(drill, url)
        return orders

    def judge(self, seen: Evidence) -> str:
        if _orders_url(seen.blueprint) is None:
            if not seen.blueprint.apis and not seen.blueprint.http_apis:
                raise MistakeError(
                    "no-api", "there is nowhere to post an order.", "there is no API."
                )
            raise MistakeError(
                "no-stage",
                "there is nowhere to post an order.",
                "your API has no stage, and only a stage has an address.",
            )
        answers = answers_by_label(seen)
        queued = {held.message: held for held in seen.queued if name_of(held.where) == QUEUE}
        for order in seen.plan:
            answer = answers[order["id"]]
            try:
                require_accepted(answer)
            except MistakeError as mistake:
                if mistake.diagnosis == "rejected" and _sends_a_form_as_json(seen.blueprint):
                    mistake.also = (
                        f"SQS reads your template's form only if you map {_CONTENT_TYPE}."
                    )
                raise
            assert answer.backend is not None
            bodies = [queued[m].body for m in answer.backend.messages if m in queued]
            if not bodies:
                saw = f"the integration's {answer.backend.action} put nothing in that queue."
                raise MistakeError("wrong-target", f"{order['id']} is not in {QUEUE}.", saw)
            if not holds(bodies[0], order):
                raise _changed(order, bodies[0])
        if is_success(down := answers["in-outage"]):
            raise MistakeError(
                "outage-as-200",
                f"while SQS was down a customer was told {down.status}, and the order is lost.",
                "a REST API's default response takes errors too. Give 4xx and 5xx one of their "
                "own.",
                picture='.why("in-outage")',
            )
        for label in _REFUSED:
            if is_success(answer := answers[label]) and answer.backend and not was_stored(answer):
                raise MistakeError(
                    "refusal-as-200",
                    f"SQS refused an order, and its customer was told {answer.status}.",
                    f"SQS answered {answer.backend.status}. None of your patterns matches that, so "
                    "the default response took it. Map every 4xx as well as every 5xx.",
                    picture=f'.why("{label}")',
                )
        return "both orders were queued unchanged, and no order that SQS missed was answered 2xx."


def _post_refused_orders(drill: Drill, url: str) -> None:
    """SQS answers the first with a 400, and the second with a 403."""
    invalid, shut_out = _REFUSED
    post, queue = drill.cloud.apigateway.request_later, drill.find_queue(QUEUE)
    text = json.dumps({"id": invalid, "item": "\uffff"}, ensure_ascii=False)
    post(0, "POST", url, text, {"Content-Type": "application/json"})
    drill.wait(PATIENCE_SECONDS)
    denial = {"Effect": "Deny", "Principal": "*", "Action": "sqs:SendMessage", "Resource": "*"}
    drill.sqs.set_queue_attributes(QueueUrl=queue.url, Attributes={"Policy": policy(denial)})
    post(0, "POST", url, {"id": shut_out, "item": "laksa"})
    drill.wait(PATIENCE_SECONDS)


def _sends_a_form_as_json(built: Blueprint) -> bool:
    return any(
        "MessageBody=" in "".join(integration.request_templates.values())
        and _CONTENT_TYPE not in integration.request_parameters
        for api in built.apis
        for integration in filter(None, (method.integration for method in api.methods))
    )


def _orders_url(built: Blueprint) -> str | None:
    """Of the stage that serves orders, or failing that of any, whose answer will say why not."""
    stages = [
        (any(method.path == "/orders" for method in stage.methods), api.url(stage.name))
        for api in built.apis
        for stage in api.stages
    ] + [
        (any(route.key.endswith(" /orders") for route in stage.routes), api.url(stage.name))
        for api in built.http_apis
        for stage in api.stages
    ]
    # Of several attempts, the last.
    return f"{max(reversed(stages), key=lambda stage: stage[0])[1]}/orders" if stages else None


def _changed(order: Json, body: str) -> MistakeError:
    headline, saw = f"{order['id']} was changed on its way.", f"the queue holds {excerpt(body)}."
    if "&" in json.dumps(order) and "&" not in body:
        advice = "SQS reads a form, where & ends a value. Put $util.urlEncode round the body."
        return MistakeError("not-encoded", headline, f"{saw} {advice}")
    return MistakeError("wrong-body", headline, f"{saw} The message should be the request's body.")
