"""Lab 03's exercises."""

from ...cloud import trace
from ...cloud.iam.causes import UnmetCondition
from ...cloud.runtime.arns import name_of, parse
from ...cloud.runtime.journeys import label_of
from ...grading import Drill, Evidence, MistakeError
from ...staging import Builder, Given
from ...wording import duration, times
from ..shared import diagnoses, handlers
from ..shared.outside import LEDGER, PHONES, OutsideExercise, payment, ride_update
from .scenes import FUNCTION, TOPIC, subscribed, unsubscribed


def _publish(drill: Drill, names: list[str], poison: str = "", topic: str = TOPIC) -> None:
    for name in names:
        amount = "twelve" if name == poison else drill.random.randint(100, 9_000)
        drill.sns.publish(TopicArn=drill.topic(topic).arn, Message=payment(name, amount))


class _EventsExercise(OutsideExercise):
    needs: tuple[tuple[str, str], ...] = (("topic", TOPIC), ("function", FUNCTION))


class SubscribeFunction(_EventsExercise):
    id = "subscribe-function"
    title = "Subscribe, and let SNS in"
    sent = (
        "3 payments to payment-events, and a forged one to another topic that had subscribed your "
        "function."
    )
    expected = "the 3 recorded once, and the other topic denied."
    hints = (
        'It takes two calls: `sns.subscribe` with `Protocol="lambda"`, and '
        "`lambda_.add_permission`.",
        'The permission\'s `Action` is `"lambda:InvokeFunction"` and its `Principal` is '
        '`"sns.amazonaws.com"`. `StatementId` is any name.',
        "That principal is *all* of SNS. `SourceArn` narrows it to one topic.",
    )

    def stage(self, builder: Builder) -> Given:
        return unsubscribed(builder)

    def drill(self, drill: Drill) -> None:
        LEDGER.deploy(drill)
        _publish(drill, ["pay-1", "pay-2", "pay-3"])
        other = drill.topic("somebody-elses-topic")
        for subscription in drill.blueprint.subscriptions_to(TOPIC):
            if subscription.protocol == "lambda":
                drill.sns.subscribe(
                    TopicArn=other.arn, Protocol="lambda", Endpoint=subscription.endpoint
                )
        _publish(drill, ["forged"], topic=other.name)
        drill.wait(60)

    def judge(self, seen: Evidence) -> str:
        function = seen.blueprint.function(FUNCTION)
        assert function is not None
        denials = [
            denial for denial in seen.of(trace.Denied) if denial.principal == "sns.amazonaws.com"
        ]
        if denials and not seen.journey("pay-1").attempts:
            headline = "every publish succeeded, and the function never ran."
            if not function.permissions:
                raise MistakeError(
                    "no-permission",
                    headline,
                    "the function has no resource policy, so SNS was denied. The execution role "
                    "says what "
                    "the function may do; who may invoke it is set with add_permission.",
                )
            narrowed = denials[0].because.find(UnmetCondition)
            advice = "" if narrowed else " Check the permission's Principal, Action and Qualifier."
            raise MistakeError(
                "wrong-source" if narrowed else "wrong-statement",
                headline,
                f"{denials[0].explanation}.{advice}",
            )
        diagnoses.require_delivered(seen, TOPIC, "pay-1")
        diagnoses.require_each_recorded_once(seen, ["pay-1", "pay-2", "pay-3"])
        if "forged" in LEDGER.accepted_ids(seen):
            raise MistakeError(
                "open-permission",
                "another topic put a forged payment in the ledger.",
                "your permission does not name this topic as its SourceArn, so other topics may "
                "invoke the function.",
            )
        return "the topic's payments were recorded, and the other topic was denied."


class FailureDestination(_EventsExercise):
    id = "failure-destination"
    title = "Keep what fails"
    sent = "3 payments to payment-events; one can never succeed."
    expected = (
        "the good two recorded, and the other kept in a queue or bucket, with the error's stack "
        "trace."
    )
    hints = (
        "There are three steps: make a queue, let the function's role send to it, and name it as "
        "the destination.",
        "`iam.put_role_policy` takes `RoleName=given.function.role_name` and a `PolicyDocument` "
        'that allows `"sqs:SendMessage"`.',
        '`lambda_.put_function_event_invoke_config` takes `DestinationConfig={"OnFailure": '
        '{"Destination": arn}}`.',
    )

    def stage(self, builder: Builder) -> Given:
        return subscribed(builder)

    def drill(self, drill: Drill) -> tuple[list[str], str]:
        LEDGER.deploy(drill)
        names = ["pay-1", "pay-2", "pay-3"]
        poison = drill.random.choice(names)
        _publish(drill, names, poison)
        drill.wait(10 * 60)
        return [name for name in names if name != poison], poison

    def judge(self, seen: Evidence) -> str:
        good, poison = seen.plan
        diagnoses.require_kept_by_lambda(seen, TOPIC, poison)
        kept = [held for held in seen.queued if label_of(held.body) == poison]
        places = [held.where for held in kept if "stackTrace" in held.body]
        places += [
            move.to for move in seen.of(trace.DeadLettered) if parse(move.to).service == "s3"
        ]
        if not places:
            raise MistakeError(
                "no-record",
                f"{poison} was kept, but without the stack trace.",
                f"{name_of(kept[0].where)} holds the bare event, which is all that a function's "
                "DLQ keeps. "
                "An on-failure destination gets a full record.",
            )
        diagnoses.require_each_recorded_once(seen, good)
        return f"{poison} is in {name_of(places[0])}, with a record of how it failed."


class RetryAndAge(OutsideExercise):
    id = "retry-and-age"
    title = "Give up in time"
    needs = (("topic", "ride-events"), ("function", "push-update"))
    sent = (
        "an update that fails once, one that always fails, and one while the function was "
        "throttled."
    )
    expected = (
        "one retry and no more, nothing pushed over 3 minutes late, and the rest in missed-updates."
    )
    hints = (
        "The two settings are `MaximumRetryAttempts` and `MaximumEventAgeInSeconds`. Throttles "
        "obey only the second.",
        "The first retry comes a minute after the failure, so the maximum age must leave room for "
        "it.",
        "`put_function_event_invoke_config` replaces *every* setting, the destination too. "
        "`update_function_event_invoke_config` changes only what you name.",
    )

    def stage(self, builder: Builder) -> Given:
        topic, missed = builder.topic("ride-events"), builder.queue("missed-updates")
        function = builder.function("push-update", handlers.PUSH_UPDATES, timeout=300)
        builder.subscribe(topic, function)
        builder.allow(function.role_name, ["sqs:SendMessage"], missed.arn)
        builder.lambda_.put_function_event_invoke_config(
            FunctionName=function.name, DestinationConfig={"OnFailure": {"Destination": missed.arn}}
        )
        return Given(topic=topic, function=function, missed=missed, phones=PHONES.deploy(builder))

    def drill(self, drill: Drill) -> None:
        def publish(name: str, minutes_away: int | None, then_wait: float) -> None:
            drill.sns.publish(
                TopicArn=drill.topic("ride-events").arn, Message=ride_update(name, minutes_away)
            )
            drill.wait(then_wait)

        PHONES.deploy(drill, failing_for={"fails-once": 30}, slow={"very-slow": 200})
        publish("fails-once", 4, 0)
        publish("always-fails", None, 240)
        drill.lambda_.update_function_configuration(FunctionName="push-update", Timeout=300)
        drill.lambda_.put_function_concurrency(
            FunctionName="push-update", ReservedConcurrentExecutions=1
        )
        publish("very-slow", 3, 1)
        publish("throttled", 2, 600)

    def judge(self, seen: Evidence) -> str:
        function = seen.blueprint.function("push-update")
        assert function is not None
        diagnoses.require_delivered(seen, "ride-events", "fails-once")
        if not function.destinations():
            raise MistakeError(
                "destination-lost",
                "the updates that Lambda gave up on are gone.",
                "the function no longer has its on-failure destination. A put replaces every "
                "setting, "
                "including those that it leaves out.",
            )
        settings = function.async_settings.get("$LATEST", {})
        age = settings.get("MaximumEventAgeInSeconds", 21_600)
        pushed = {update.id: update.at for update in PHONES.accepted(seen)}
        if "fails-once" not in pushed:
            headline = "an update that failed once was never tried again."
            if settings.get("MaximumRetryAttempts") == 0:
                raise MistakeError(
                    "no-retry",
                    headline,
                    "MaximumRetryAttempts is 0. It counts retries, not attempts.",
                )
            saw = (
                "the retry comes a minute after the failure, which is past your maximum age of "
                f"{duration(age)}."
            )
            raise MistakeError("age-too-short", headline, saw)
        if (attempts := len(seen.journey("always-fails").attempts)) > 2:
            saw = (
                "MaximumRetryAttempts is 2, which is the default. It counts the attempts after "
                "the first."
            )
            raise MistakeError(
                "too-many-retries", f"an update that always fails was tried {times(attempts)}.", saw
            )
        if age > 180:
            late = pushed.get("throttled", 0) - seen.journey("throttled").sent.at
            headline = (
                f"a throttled update was pushed {duration(late)} late."
                if late > 0
                else "a throttled update could be pushed over 3 minutes late."
            )
            saw = (
                "throttles spend no retries, so only the maximum age ends them, and yours is "
                f"{duration(age)}."
            )
            raise MistakeError("age-too-long", headline, saw)
        diagnoses.require_kept_by_lambda(seen, "ride-events", "always-fails")
        return "one retry saved a passing fault, and the stale updates were set aside, not pushed."


class SubscriptionDlq(_EventsExercise):
    id = "subscription-dlq"
    title = "Keep what is never delivered"
    sent = "3 payments to payment-events, after a bad deploy had deleted the function."
    expected = "all 3 kept in a queue."
    hints = (
        "Lambda never sees these events, so no setting of the function can help. The net goes on "
        "the subscription.",
        '`sns.set_subscription_attributes` takes `AttributeName="RedrivePolicy"`. Its JSON has a '
        "`deadLetterTargetArn` and no count.",
        "SNS does the sending, so the queue's `Policy` must allow `sns.amazonaws.com` to "
        "`sqs:SendMessage`, with the *topic* as `aws:SourceArn`.",
    )

    def stage(self, builder: Builder) -> Given:
        return subscribed(builder)

    def drill(self, drill: Drill) -> None:
        drill.lambda_.delete_function(FunctionName=FUNCTION)
        _publish(drill, ["pay-1", "pay-2", "pay-3"])
        drill.wait(30)

    def judge(self, seen: Evidence) -> str:
        caught = [move for move in seen.of(trace.DeadLettered) if move.net == "subscription DLQ"]
        if len(caught) >= 3:
            return (
                f"SNS could not deliver the 3 payments, and kept them in {name_of(caught[0].to)}."
            )
        function, headline = seen.blueprint.function(FUNCTION), "all 3 payments were lost."
        assert function is not None
        subscriptions = [
            s for s in seen.blueprint.subscriptions_to(TOPIC) if s.protocol == "lambda"
        ]
        if not subscriptions:
            raise MistakeError(
                "no-subscription",
                "the function is not subscribed.",
                f"{TOPIC} has no subscription for it, so does not invoke it even on a good day.",
            )
        if seen.queues_holding("pay-1"):
            saw = (
                "a queue that is subscribed to the topic gets every payment, so it cannot say "
                "which ones the function missed."
            )
            raise MistakeError(
                "subscribed-instead", "the payments were copied to a queue, not dead-lettered.", saw
            )
        target = subscriptions[0].dead_letter_queue
        if target is None and (function.destinations() or function.dead_letter_queue):
            saw = (
                "your net is on the function, and serves only events that Lambda has accepted. "
                "These never got that far."
            )
            raise MistakeError("net-on-function", headline, saw)
        if target is None:
            raise MistakeError(
                "no-redrive-policy",
                headline,
                "the subscription has no redrive policy, and SNS does not retry this kind of "
                "failure.",
            )
        queue = seen.blueprint.queue(target)
        if queue is None:
            raise MistakeError(
                "dlq-missing",
                headline,
                f"the redrive policy names {name_of(target)}, which does not exist.",
            )
        if "Policy" not in queue.attributes:
            raise MistakeError(
                "no-queue-policy",
                headline,
                f"{queue.name} has no queue policy, so SNS was denied when it tried to send them "
                "there.",
            )
        reasons = [denial.explanation for denial in seen.of(trace.Denied)] or [
            d.reason for d in seen.of(trace.Dropped)
        ]
        raise MistakeError("wrong-queue-policy", headline, f"{reasons[0]}.")
