"""Lab 06's exercises."""

import itertools
import json

from ...grading import Drill, Evidence
from ...judge import crash_search
from ...judge.crash_search import Kind, Story
from ...staging import Builder, Given
from ..shared import diagnoses
from ..shared.charge_stories import require_no_bad_story
from ..shared.checkout import MAILER, ShopExercise, deploy_provider, order
from .scenes import FUNCTION, QUEUE, payments


class _SearchedExercise(ShopExercise):
    needs = (("queue", QUEUE), ("function", FUNCTION))
    expected = "each order charged once, with one receipt, and its message deleted."
    kinds: tuple[Kind, ...]

    def stage(self, builder: Builder) -> Given:
        return payments(builder)

    def drill(self, drill: Drill) -> list[Story]:
        deploy_provider(drill)
        MAILER.deploy(drill)
        queue, amount = drill.find_queue(QUEUE), drill.random.randint(100, 9_000)

        def send(name: str) -> None:
            drill.sqs.send_message(QueueUrl=queue.url, MessageBody=json.dumps(order(name, amount)))

        names = (f"order-{number}" for number in itertools.count(1))
        return crash_search.search(drill, queue, send, names, self.kinds)

    def judge(self, seen: Evidence) -> str:
        diagnoses.require_mapping(seen, QUEUE)
        diagnoses.require_response_understood(seen)
        require_no_bad_story(seen, seen.plan)
        return self.achieved(seen.plan)

    def achieved(self, stories: list[Story]) -> str:
        return "repeats were skipped, and an order that merely looked alike was not."


class SurviveDuplicates(_SearchedExercise):
    id = "survive-duplicates"
    title = "Survive duplicates"
    kinds: tuple[Kind, ...] = ("clean", "duplicate", "resend")
    sent = (
        "orders that differ only in their id; one delivered twice by SQS, and one sent twice by "
        "the app."
    )
    hints = (
        "Before the work, find out whether this order is in the table. Afterwards it must be.",
        '`table.get_item(Key={"id": ...}, ConsistentRead=True)` has an `"Item"` only if there is '
        "one. `table.put_item(Item={...})` writes one.",
        'Key on `order["id"]`. When the app sends an order again, it gets a new `messageId`.',
    )


class ConcurrentCopies(_SearchedExercise):
    id = "concurrent-copies"
    title = "Two copies at once"
    kinds: tuple[Kind, ...] = (*SurviveDuplicates.kinds, "race")
    sent = "repeats, and then two copies of a message at once, switching at every outside call."
    hints = (
        "Any gap between looking and writing is room for the other copy. Let DynamoDB do both in "
        "one call.",
        'Write first, with `ConditionExpression="attribute_not_exists(id)"`. Only one copy\'s '
        "write "
        "can succeed.",
        "The loser gets `table.meta.client.exceptions.ConditionalCheckFailedException`. Catch it, "
        "and skip that record.",
    )

    def achieved(self, stories: list[Story]) -> str:
        races = sum(story.trial.kind == "race" for story in stories)
        return f"in all {races} ways of interleaving two copies, only one did the work."


class CrashAnywhere(_SearchedExercise):
    id = "crash-anywhere"
    title = "A crash at every step"
    kinds: tuple[Kind, ...] = crash_search.KINDS
    sent = (
        "repeats and races; then, at each outside call in turn, a crash before it, a crash after "
        "it, a failure, and a lost answer."
    )
    expected = (
        "each order charged once and given its receipt. A second receipt is allowed only after a "
        "fault that follows the first."
    )
    hints = (
        "Three facts must survive a crash: *claimed until* some time, *charged*, and *done*. "
        "Your table keeps the first and last. The provider keeps the middle one, by its key.",
        'Claim with `ConditionExpression="attribute_not_exists(id) OR claimed_until < :now"`. The '
        "record that says done has no `claimed_until`, so nobody can take that over. The time goes "
        'in `ExpressionAttributeValues={":now": int(time.time())}`.',
        "If the claim fails, read the item. Done: skip the record. Otherwise somebody may be at "
        "work, or dead: raise, and the message will come back after the claim has expired.",
    )

    def achieved(self, stories: list[Story]) -> str:
        return f"in all {len(stories)} stories, the order was charged once and got its receipt."
