"""The shop's checkout: an API whose function checks an order and publishes it."""

import json
from dataclasses import dataclass
from typing import Any

from ...cloud import trace
from ...cloud.runtime.arns import name_of
from ...cloud.services.apigateway import Answered
from ...cloud.services.apigateway.causes import MalformedResponse
from ...grading import Drill, Evidence, Exercise, MistakeError
from ...judge import inputs
from ...staging import Builder, Given
from ...staging.packing import Source
from ...wording import listing, times
from ..shared.checkout import order
from ..shared.routing import PLACED

API, STAGE, TOPIC, FUNCTION = "checkout", "prod", "order-events", "intake"
_LISTENER = "placed-orders"
_PATIENCE_SECONDS = 60

_UNWRITTEN = Source.of("""
def handler(event, context):
    return {"statusCode": 501, "body": "not written yet"}
""")

INTAKE = Source.of("""
import json
import os

import boto3

sns = boto3.client("sns")


def handler(event, context):
    try:
        order = json.loads(event["body"])
        valid = type(order["id"]) is str and type(order["amount"]) is int
        valid = valid and order["id"] != "" and order["amount"] > 0
    except (ValueError, TypeError, KeyError):
        valid = False
    if not valid:
        return {"statusCode": 400, "body": "An order needs an id, and an amount above 0."}
    sns.publish(
        TopicArn=os.environ["TOPIC_ARN"],
        Message=json.dumps(order | {"eventType": "order.placed"}),
        MessageAttributes={"eventType": {"DataType": "String", "StringValue": "order.placed"}},
    )
    return {"statusCode": 202, "body": json.dumps({"id": order["id"]})}
""")

MALFORMED = {
    "a body that is not JSON": "id=bad-1&amount=2500",
    "an empty body": "",
    "a list in place of an order": json.dumps([order("bad-2")]),
    "an order with no id": json.dumps({"customer": "c-17", "amount": 2_500}),
    "an order with no amount": json.dumps({"id": "bad-3", "customer": "c-17"}),
    **{
        f"an order with the id {json.dumps(name)}": json.dumps(order(name))
        for name in inputs.near_misses_of_a_name(4)
    },
    **{
        f"an order with the amount {json.dumps(amount)}": json.dumps(order(f"bad-{n}", amount))
        for n, amount in enumerate(inputs.near_misses_of_a_count(2_500), 5)
    },
}


def unwritten_intake(builder: Builder) -> Given:
    topic = builder.topic(TOPIC)
    function = builder.function(FUNCTION, _UNWRITTEN, 10, {"TOPIC_ARN": topic.arn})
    return Given(topic=topic, function=function)


def deploy_checkout(builder: Builder) -> Given:
    given = unwritten_intake(builder)
    builder.function(FUNCTION, INTAKE)
    builder.allow(given.function.role_name, ["sns:Publish"], given.topic.arn)
    return Given(api=builder.rest_api(API, "orders", given.function), topic=given.topic)


def orders_url(drill: Drill) -> str | None:
    """Of the newest API with the right name, since running a cell twice makes two."""
    named = [api for api in drill.blueprint.apis if api.name == API]
    return f"{named[-1].url(STAGE)}/orders" if named else None


def require_api(seen: Evidence) -> None:
    if not any(api.name == API for api in seen.blueprint.apis):
        names = listing(api.name for api in seen.blueprint.apis) or "none"
        raise MistakeError("no-api", f"there is no API named {API}.", f"your APIs are {names}.")


@dataclass(frozen=True)
class _Exchange:
    what: str
    answer: Answered
    events: list[trace.Event]

    @property
    def published(self) -> list[trace.Sent]:
        sends = (event for event in self.events if isinstance(event, trace.Sent))
        return [sent for sent in sends if name_of(sent.where) == TOPIC and sent.via == "send"]

    @property
    def headline(self) -> str:
        return f"{self.what} got {self.answer.status}."


class CheckoutApi(Exercise):
    id = "checkout-api"
    title = "The checkout API"
    needs = (("topic", TOPIC),)
    provoked_errors = ("KeyError", "TypeError", "AttributeError", "JSONDecodeError")
    sent = f"2 good orders, {len(MALFORMED)} malformed ones, and a good one while SNS was down."
    expected = (
        "2xx and one event for a good order; 400 and no event for a malformed one; 5xx when the "
        "order could not be published."
    )
    hints = (
        "Copy the calls from the demonstration, with a resource `orders` and the method `POST`. "
        "Deploy the API last. The function's role also needs `sns:Publish`.",
        '`event["body"]` is text, or `None`. Parse it inside a `try`, and check the type of each '
        "field before you publish.",
        'Publish with `MessageAttributes={"eventType": {"DataType": "String", "StringValue": '
        '"order.placed"}}`, outside that `try`. If it raises, API Gateway answers 502.',
    )

    def stage(self, builder: Builder) -> Given:
        return unwritten_intake(builder)

    def drill(self, drill: Drill) -> Any:
        if not (url := orders_url(drill)):
            return None
        wanted = json.dumps({"eventType": [PLACED]})
        drill.feed(drill.topic(TOPIC), drill.queue(_LISTENER), FilterPolicy=wanted)

        def post(what: str, body: str) -> _Exchange:
            first = len(drill.cloud.trace)
            headers = {"Content-Type": "application/json"}
            drill.cloud.apigateway.request_later(0, "POST", url, body, headers)
            drill.wait(_PATIENCE_SECONDS)
            events = drill.cloud.trace[first:]
            return _Exchange(what, next(e for e in events if isinstance(e, Answered)), events)

        amounts = {"order-1": drill.random.randint(100, 9_000), "order-2": 1}
        good = [post("a good order", json.dumps(order(*one))) for one in amounts.items()]
        malformed = [post(what, body) for what, body in MALFORMED.items()]
        drill.cloud.disrupt("sns", 15 * 60)
        return good, malformed, post("with SNS down, an order", json.dumps(order("order-3")))

    def judge(self, seen: Evidence) -> str:
        require_api(seen)
        good, malformed, unpublished = seen.plan
        for exchange in good:
            _require_accepted(exchange)
            _require_published(exchange)
        for exchange in malformed:
            _require_refused(exchange)
        if unpublished.answer.status < 500:
            accepted = unpublished.answer.status < 400
            raise MistakeError(
                "false-success" if accepted else "blames-the-client",
                unpublished.headline,
                "nothing was published, and the customer thinks that the order is placed."
                if accepted
                else "a 4xx says that the order is at fault, so the app will not send it again.",
            )
        return "good orders were published, malformed ones refused, and a failure admitted."


def _require_accepted(exchange: _Exchange) -> None:
    answer = exchange.answer
    if answer.status < 300:
        return
    if denials := [e for e in exchange.events if isinstance(e, trace.Denied) and answer.run]:
        raise MistakeError("cannot-publish", exchange.headline, f"{denials[0].explanation}.")
    if not answer.because:
        saw = (
            f"that is what your function answered, with {answer.response[:80]!r}, to {answer.body}."
        )
        raise MistakeError("refuses-good", exchange.headline, saw)
    kinds = {403: "not-routed", 500: "cannot-invoke", 502: "raises", 504: "too-slow"}
    diagnosis, cause = kinds.get(answer.status, "refused"), answer.because
    if isinstance(cause, MalformedResponse):
        diagnosis = "malformed-response"
    raise MistakeError(diagnosis, exchange.headline, f"{cause.clause}.", because=cause)


def _require_published(exchange: _Exchange) -> None:
    asked, published = json.loads(exchange.answer.body), exchange.published
    if len(published) != 1:
        how_often = f"published {times(len(published))}" if published else "never published"
        denials = [e.explanation for e in exchange.events if isinstance(e, trace.Denied)]
        raise MistakeError(
            "published-again" if published else "not-published",
            f"{asked['id']} got {exchange.answer.status}, and was {how_often}.",
            f"{(denials or [f'one request should make one event in {TOPIC}'])[0]}.",
        )
    try:
        event = json.loads(published[0].body)
    except ValueError:
        event = None
    if not (isinstance(event, dict) and asked.items() <= event.items()):
        saw = f"the message is {published[0].body[:100]!r}. It should be the order, as JSON."
        raise MistakeError("wrong-message", "the consumers could not read the event.", saw)
    if missed := [event for event in exchange.events if isinstance(event, trace.FilteredOut)]:
        headline = f"a subscriber that filters for {PLACED} did not get {asked['id']}."
        raise MistakeError("no-attribute", headline, f"{missed[0].reason}.")


def _require_refused(exchange: _Exchange) -> None:
    answer = exchange.answer
    if exchange.published:
        raise MistakeError(
            "bad-order-published",
            f"{exchange.what} was published.",
            "it can never succeed, so each consumer would retry it and then dead-letter it. Check "
            "an order before you publish it.",
        )
    if answer.status != 400:
        cause = answer.because.clause or "that is what your function answered"
        raise MistakeError(
            "fails-on-bad-order" if answer.because else "wrong-status",
            exchange.headline,
            f"{cause}. Only a 400 tells the app that the order itself is wrong.",
        )
