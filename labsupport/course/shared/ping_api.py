"""Judging the API that takes pings, and whether it tells the phones the truth."""

import json
import re
from abc import abstractmethod

from ...blueprint import Blueprint
from ...blueprint.kinds.api import RestApi
from ...cloud.runtime.service import Json
from ...cloud.services.apigateway import Answered
from ...cloud.services.kinesis.shard import WRITE_BYTES_PER_SECOND
from ...grading import Drill, Evidence, Exercise, MistakeError
from ...plots.charts.responses import was_stored
from ...staging import Builder, Given
from . import telemetry
from .call_names import call_name
from .direct_diagnoses import PATIENCE_SECONDS, answers_by_label, is_success, require_accepted
from .rider_phones import RIDERS, is_worth_retrying, ping, wait_for_a_new_second
from .telemetry import API, STAGE, STREAM


class PingExercise(Exercise):
    needs: tuple[tuple[str, str], ...] = (("api", API), ("stream", STREAM))

    @abstractmethod
    def examine(self, seen: Evidence) -> str:
        """As `judge`, which blames any mistake on a missing deployment first."""

    def judge(self, seen: Evidence) -> str:
        try:
            return self.examine(seen)
        except MistakeError as mistake:
            api = pings_api(seen.blueprint)
            stage = api.stage(STAGE)
            if stage and stage.methods == api.methods:
                raise
            raise MistakeError(
                "not-deployed",
                mistake.headline,
                f"the stage {STAGE} does not have your latest changes. A stage serves its last "
                f"deployment, so call {call_name('CreateDeployment')} after each change.",
                picture=mistake.picture,
            ) from None


def pings_api(built: Blueprint) -> RestApi:
    return next(api for api in built.apis if api.name == API)


def pings_url(built: Blueprint) -> str:
    return f"{pings_api(built).url(STAGE)}/pings"


def post(drill: Drill, *bodies: Json) -> None:
    """All at once, and wait for their answers."""
    for body in bodies:
        text = json.dumps(body, ensure_ascii=False)
        headers = {"Content-Type": "application/json"}
        drill.cloud.apigateway.request_later(0, "POST", pings_url(drill.blueprint), text, headers)
    drill.wait(PATIENCE_SECONDS)


class HonestAnswers(PingExercise):
    id = "honest-answers"
    title = "Tell the phone the truth"
    sent = "a good ping, one with no rider, one to a full shard, and one while Kinesis was down."
    expected = "2xx only for what is stored, and 429 or 5xx for the full shard and the outage."
    hints = (
        "Each new status needs two calls: `put_method_response` declares it, and "
        "`put_integration_response` chooses it with a `selectionPattern`.",
        "The pattern is a regular expression for Kinesis's *status*. A throttle is 400 there, and "
        "an outage 500 or 503.",
        'One response can take them all: `statusCode="503", selectionPattern=r"[45]\\d\\d"`. '
        "Then deploy.",
    )

    def stage(self, builder: Builder) -> Given:
        return telemetry.connected(builder)

    def drill(self, drill: Drill) -> None:
        kinesis, rider = drill.cloud.client("kinesis"), drill.random.randrange(RIDERS)
        post(drill, ping(rider) | {"id": "good-ping"})
        post(drill, {"id": "no-rider", "lat": 1.3})
        wait_for_a_new_second(drill.cloud)
        for shard in kinesis.list_shards(StreamName=STREAM, ShardFilter={"Type": "AT_LATEST"})[
            "Shards"
        ]:
            kinesis.put_record(
                StreamName=STREAM,
                Data=b"rush hour".ljust(WRITE_BYTES_PER_SECOND - 1),
                PartitionKey="k",
                ExplicitHashKey=shard["HashKeyRange"]["StartingHashKey"],
            )
        post(drill, ping(rider) | {"id": "throttled"})
        drill.cloud.disrupt("kinesis", 1)
        post(drill, ping(rider) | {"id": "in-outage"})

    def examine(self, seen: Evidence) -> str:
        answers = answers_by_label(seen)
        require_accepted(answers["good-ping"])
        if is_success(answers["throttled"]):
            raise self._throttle_hidden(seen, answers["throttled"])
        if is_success(down := answers["in-outage"]):
            raise MistakeError(
                "outage-as-200",
                f"while Kinesis was down a phone was told {down.status}, and its ping is lost.",
                "Kinesis answered 503. None of your patterns matches a 5xx, so the default "
                "response took it.",
                picture='.why("in-outage")',
            )
        for label, trouble in (("throttled", "a full shard"), ("in-outage", "an outage")):
            if not is_worth_retrying(status := answers[label].status):
                raise MistakeError(
                    "not-retryable",
                    f"{trouble} was answered with {status}, so the phone will not try again.",
                    f"{status} tells a client that its own request was wrong. Phones retry only "
                    "429 and 5xx.",
                    picture=f'.why("{label}")',
                )
        if is_success(bad := answers["no-rider"]) and not was_stored(bad):
            raise MistakeError(
                "bad-ping-as-200",
                f"a ping with no rider was not stored, but its sender was told {bad.status}.",
                "Kinesis refused it with a 400 that was no throttle, and your mapping let that by.",
                picture='.why("no-rider")',
            )
        statuses = [answers[label].status for label in ("throttled", "in-outage")]
        achieved = (
            f"a full shard got {statuses[0]} and an outage {statuses[1]}, so phones will retry."
        )
        if reason := answers["throttled"].reason or down.reason:
            return f"{achieved} API Gateway made that error itself, though: {reason}."
        return achieved

    def _throttle_hidden(self, seen: Evidence, answer: Answered) -> MistakeError:
        patterns = [
            response["selectionPattern"]
            for method in pings_api(seen.blueprint).methods
            for response in (method.integration.responses if method.integration else ())
            if "selectionPattern" in response
        ]
        diagnosis, saw = "no-error-response", "no integration response sends 400 elsewhere."
        if wild := [pattern for pattern in patterns if re.search("xx", pattern, re.IGNORECASE)]:
            diagnosis = "pattern-with-x"
            saw = f"in your pattern {wild[0]}, an x is only an x. Any digit is \\d, as in 4\\d\\d."
        elif wordy := [pattern for pattern in patterns if re.search("[A-Za-z]{3}", pattern)]:
            diagnosis = "pattern-on-text"
            saw = (
                f"your pattern {wordy[0]} looks for words, and is tested against the status alone."
            )
        elif any("429" in pattern for pattern in patterns):
            diagnosis, saw = "pattern-429", "your pattern waits for a 429 that never comes."
        elif short := [p for p in patterns if re.match(p, "400") and not re.fullmatch(p, "400")]:
            diagnosis = "partial-pattern"
            saw = f"your pattern {short[0]} matches only a part of that. Cover all three digits."
        return MistakeError(
            diagnosis,
            f"a throttled ping was told {answer.status}, and is lost.",
            f"Kinesis reports a throttle as 400, and {saw}",
            picture='.why("throttled")',
        )
