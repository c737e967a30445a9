"""Identity documents: large ones to a review, and all to an audit queue."""

from abc import abstractmethod
from dataclasses import dataclass

from ...blueprint import Blueprint
from ...blueprint.kinds.bucket import buses_fed
from ...blueprint.kinds.rule import Rule
from ...cloud import trace
from ...cloud.runtime.arns import name_of, parse
from ...cloud.runtime.journeys import Journey
from ...grading import Drill, Evidence, MistakeError
from ...grading.requirement import Part
from ...plots.diagrams.blame import Hop
from ...plots.diagrams.graph import Graph
from ...wording import times
from ..shared import newsroom
from ..shared.look_alikes import foreign_uploads, upload_elsewhere
from . import hops
from .alerts import is_about_calls
from .faults import Handle
from .scene import UPLOADS, WORKFLOW, WalletRequirement

AUDIT = "identity-audit.fifo"
LARGE = 2_000_000
_BUCKET = f"arn:aws:s3:::{UPLOADS}"
_FOREIGN = foreign_uploads(UPLOADS, "advert.mp4")
_IN_OUTAGE, _LAST = "outage-permit.png", "last-passport.png"
_ARCHIVED = "old-licence.pdf"
_PATIENCE_SECONDS = 300
_KEPT_WITHIN_SECONDS = 15 * 60 + 30  # the event takes a moment to reach its rule
_GIVE_UP_HINT = 'In an outage, the target\'s `"RetryPolicy"` decides how soon the net is used.'


def _is_begun(built: Blueprint) -> bool:
    bucket = built.bucket(UPLOADS)
    named = any(UPLOADS in rule.settings.get("EventPattern", "") for rule in built.rules)
    return bool(named or built.queue(AUDIT) or (bucket and bucket.notifications))


def _boxes(built: Blueprint, graph: Graph) -> set[str]:
    """A bus is shared with the alerts, whose rules are left to their own picture."""
    alerting = {rule.arn for rule in built.rules if is_about_calls(rule)}
    starts = [_BUCKET, *(rule.arn for rule in built.rules if rule.arn not in alerting)]
    starts += [key for key, node in graph.nodes.items() if node.name in (WORKFLOW, AUDIT)]
    return graph.only(graph.nodes.keys() - alerting).downstream(starts, short_of=["alarm"])


PART = Part("identity", _is_begun, f"build it. Nothing listens to {UPLOADS} yet.", _boxes)


@dataclass(frozen=True)
class _Upload:
    key: str
    size: int
    in_parts: bool = False

    def send(self, drill: Drill) -> None:
        s3, body = drill.cloud.client("s3"), newsroom.content(self.key, self.size)
        named = {"Bucket": UPLOADS, "Key": self.key}
        if not self.in_parts:
            s3.put_object(**named, Body=body)
            return
        named["UploadId"] = s3.create_multipart_upload(**named)["UploadId"]
        tag = s3.upload_part(**named, PartNumber=1, Body=body)["ETag"]
        parts = {"Parts": [{"PartNumber": 1, "ETag": tag}]}
        s3.complete_multipart_upload(**named, MultipartUpload=parts)


class _Route(WalletRequirement):
    """A place that uploads must reach, and a net for when it cannot be reached."""

    part = PART
    needs: tuple[tuple[str, str], ...] = (("bucket", UPLOADS),)
    provoked_errors = ("ClientError", "StateMachineDoesNotExist")
    place: str
    uploads: tuple[_Upload, ...]

    @abstractmethod
    def take_down(self, drill: Drill, seconds: float) -> None:
        """An outage, which a sender retries, as it does no refusal."""

    @abstractmethod
    def shut(self, drill: Drill) -> None:
        """Make the place refuse whatever comes."""

    def drill(self, drill: Drill) -> float:
        """Returns the time by which the upload in the outage had to be kept."""
        drill.say(f"uploads for {self.place}, and then its failure")
        for upload in self.uploads:
            upload.send(drill)
            drill.wait(5)
        upload_elsewhere(drill, _FOREIGN, LARGE + 1)
        drill.wait(_PATIENCE_SECONDS)
        self.take_down(drill, _KEPT_WITHIN_SECONDS)
        _Upload(_IN_OUTAGE, LARGE + 1).send(drill)
        drill.wait(_KEPT_WITHIN_SECONDS)
        deadline = drill.cloud.clock.now
        self.shut(drill)
        _Upload(_LAST, LARGE + 1).send(drill)
        drill.wait(_KEPT_WITHIN_SECONDS)
        return deadline

    def arrivals(self, seen: Evidence, key: str) -> list[trace.Sent]:
        dropped = {repeat.message for repeat in seen.of(trace.Deduplicated)}
        return [
            sent
            for sent in seen.of(trace.Sent)
            if parse(sent.where).service in ("sqs", "states")
            and name_of(sent.where) == self.place
            and key in sent.body
            and sent.message not in dropped
        ]

    def require_arrived(self, seen: Evidence, key: str, headline: str, copies: int = 1) -> None:
        if len(self.arrivals(seen, key)) < copies:
            raise self._why_not_routed(seen, key, headline)

    def require_left_out(self, seen: Evidence, key: str, diagnosis: str, saw: str) -> None:
        if arrived := self.arrivals(seen, key):
            headline = f"{key} reached {self.place}, and should not have."
            raise MistakeError(diagnosis, headline, saw, hop=_entrance(seen, arrived[0]))

    def require_this_bucket_only(self, seen: Evidence) -> None:
        for bucket, key in _FOREIGN.items():
            saw = (
                f"it was uploaded to {bucket}. All of a Region's buckets share one bus, so the "
                "pattern must name this one, in full."
            )
            self.require_left_out(seen, key, "any-bucket", saw)

    def require_kept(self, seen: Evidence) -> str:
        """Returns the name of the queue that has the upload which could not be delivered."""
        headline = f"with {self.place} out of order, the news of {_LAST} was lost."
        own = [path for path in hops.paths_of(seen, _LAST) if self._leads_here(seen, path)]
        if not own:
            raise self._why_not_routed(seen, _LAST, headline)
        for path in own:
            if moves := path.of(trace.DeadLettered):
                hops.require_kept_a_week(seen, moves[-1].to, _LAST)
                self._require_kept_in_time(seen)
                return name_of(moves[-1].to)
        if hops.failed_copy(own[0]) and type(own[0].ending) is trace.Dropped:
            raise hops.why_not_kept(own[0], "target", headline)
        if not own[0].attempts:
            raise self._why_not_routed(seen, _LAST, headline)
        function, source = own[0].attempts[-1].function, own[0].hops[-1].where
        if own[0].fate == "done":
            saw = f"{name_of(function)} could not pass it on, and returned as if it had."
            raise MistakeError("swallowed", headline, saw, hop=Hop(function))
        saw = f"{name_of(function)} kept failing on it, and within 15 minutes it reached no DLQ."
        hop = Hop(source, lacks="a net", on_failure=True)
        raise MistakeError("no-net", headline, saw, hop=hop)

    def _require_kept_in_time(self, seen: Evidence) -> None:
        headline = f"with {self.place} down, {_IN_OUTAGE} was not kept within 15 minutes."
        own = [path for path in hops.paths_of(seen, _IN_OUTAGE) if self._leads_here(seen, path)]
        if not own:
            raise self._why_not_routed(seen, _IN_OUTAGE, headline)
        moves = (move for path in own for move in path.of(trace.DeadLettered))
        if in_time := [move for move in moves if move.at <= seen.plan]:
            hops.require_kept_a_week(seen, in_time[-1].to, _IN_OUTAGE)
            return
        if failures := own[0].of(trace.DeliveryFailed):
            saw = (
                f"{name_of(failures[0].where)} had failed to deliver it {times(len(failures))}, "
                "and was still trying. A target's DLQ gets an event only when its RetryPolicy "
                "gives up, which by default takes 24 hours."
            )
            hop = Hop(failures[0].where, lacks="a shorter RetryPolicy", on_failure=True)
            raise MistakeError("still-retrying", headline, saw, hop=hop)
        saw = f"it was tried {times(len(own[0].attempts))}, and by then had reached no DLQ."
        hop = Hop(own[0].hops[-1].where, lacks="a net", on_failure=True)
        raise MistakeError("not-kept-in-time", headline, saw, hop=hop)

    def _leads_here(self, seen: Evidence, path: Journey) -> bool:
        """Straight, or through a function that has sent here."""
        senders = {s.by for s in seen.of(trace.Sent) if name_of(s.where) == self.place and s.by}
        aimed = {r.arn for r in seen.blueprint.rules if self._is_aimed_here(r)}
        missed = isinstance(path.ending, trace.NotMatched) and path.ending.where in aimed
        return (
            missed
            or any(name_of(hop.to or "") == self.place for hop in path.hops)
            or any(run.function in senders for run in path.attempts)
        )

    def _is_aimed_here(self, rule: Rule) -> bool:
        return any(name_of(target.arn) == self.place for target in rule.targets)

    def _why_not_routed(self, seen: Evidence, key: str, headline: str) -> MistakeError:
        bucket, paths = seen.blueprint.bucket(UPLOADS), hops.paths_of(seen, key)
        assert bucket is not None
        aimed = [rule for rule in seen.blueprint.rules if self._is_aimed_here(rule)]
        if not bucket.notifications or (aimed and not bucket.sends_to_eventbridge):
            saw = f"{UPLOADS} has no EventBridgeConfiguration, so no rule hears of its uploads."
            hop = Hop(_BUCKET, lacks="the EventBridge switch")
            return MistakeError("switch-off", headline, saw, hop=hop)
        own = [path for path in paths if self._leads_here(seen, path)]
        through_code = [path for path in paths if path.attempts]
        for path in own or through_code:
            arrived = name_of(path.hops[-1].where) == self.place and path.fate != "dropped"
            if not arrived and (mistake := hops.why_stopped(seen, path, headline)):
                return mistake
        if own:
            saw = f"something was sent on, but nothing that names {key}. Send the whole event."
            return MistakeError("no-key", headline, saw, hop=Hop(own[0].hops[-1].where))
        if aimed:
            saw = (
                f"S3 sends to the default bus in {bucket.region}, and {aimed[0].name} is not on it."
            )
            return MistakeError("wrong-bus", headline, saw, hop=Hop(aimed[0].arn))
        start = buses_fed(seen.blueprint).get(_BUCKET, _BUCKET)
        saw = f"no rule has {self.place} as a target, and no function sent this there."
        return MistakeError(
            "no-route", headline, saw, hop=Hop(start, lacks=f"a way to {self.place}")
        )


def _entrance(seen: Evidence, arrival: trace.Sent) -> Hop:
    """The function or the rule that let it in."""
    copies = (sent for sent in seen.of(trace.Sent) if sent.message == arrival.parent)
    return Hop(arrival.by or next(map(hops.pusher_of, copies), arrival.where))


class Review(_Route):
    id = "wallet-review"
    title = "Large documents to review"
    needs = (*_Route.needs, ("state_machine", WORKFLOW))
    place = WORKFLOW
    uploads = (
        _Upload("passport.png", LARGE + 1),
        _Upload("scans/in-parts.pdf", LARGE + 500, in_parts=True),
        _Upload("borderline.png", LARGE),
        _Upload("selfie.jpg", 2_000),
    )
    sent = (
        f"documents over, at and under {LARGE:,} bytes, one in parts; a restore; large files to "
        "other buckets. Then one while Step Functions was down, and one with the workflow deleted."
    )
    expected = "one execution for each large document and no other, and the last two in a DLQ."
    hints = (
        "A bucket's own rules cannot filter on size or start a workflow. Lab 09's can.",
        "Turn on the bucket's `EventBridgeConfiguration`. The pattern needs the `detail-type`, the "
        "bucket's name and a `numeric` size, and the target needs a role.",
        'The net is the target\'s `"DeadLetterConfig"`: a standard queue whose policy admits '
        "`events.amazonaws.com`, and which keeps messages for a week. " + _GIVE_UP_HINT,
    )

    def drill(self, drill: Drill) -> float:
        s3, old = drill.cloud.client("s3"), {"Bucket": UPLOADS, "Key": _ARCHIVED}
        s3.put_object(**old, Body=bytes(LARGE + 1), StorageClass="GLACIER")
        s3.restore_object(**old, RestoreRequest={"Days": 1})
        return super().drill(drill)

    def take_down(self, drill: Drill, seconds: float) -> None:
        drill.cloud.disrupt("stepfunctions", seconds)

    def shut(self, drill: Drill) -> None:
        arn = next(m.arn for m in drill.blueprint.state_machines if m.name == WORKFLOW)
        drill.cloud.client("stepfunctions", parse(arn).region).delete_state_machine(
            stateMachineArn=arn
        )

    def judge(self, seen: Evidence) -> str:
        for upload in self.uploads:
            key = upload.key
            if upload.size <= LARGE:
                saw = f"its size is {upload.size:,} bytes, which is not over {LARGE:,}."
                self.require_left_out(seen, key, "too-small", saw)
                continue
            self.require_arrived(seen, key, f"{key} started no review.")
            if len(started := self.arrivals(seen, key)) > 1:
                raise MistakeError(
                    "repeated",
                    f"{key} was sent for review {times(len(started))}.",
                    "more than one rule or target leads to the workflow, and each one delivers.",
                    hop=_entrance(seen, started[-1]),
                )
        if len(started := self.arrivals(seen, _ARCHIVED)) > 1:
            raise MistakeError(
                "any-type",
                f"restoring {_ARCHIVED} from the archive started another review.",
                '"Object Restore Initiated" has a size too. Name the detail-type that you want.',
                hop=_entrance(seen, started[-1]),
            )
        self.require_this_bucket_only(seen)
        return f"only large documents were reviewed, and {self.require_kept(seen)} kept a failure."


class Audit(_Route):
    id = "wallet-audit"
    title = "Every upload audited"
    place = AUDIT
    uploads = (
        _Upload("selfie.jpg", 2_000),
        _Upload("scans/in-parts.pdf", LARGE + 500, in_parts=True),
        _Upload("selfie.jpg", 2_000),
    )
    sent = (
        "a small document, twice; a large one in parts; and files to other buckets. Then one "
        "while the queue was down, and one while it refused everybody."
    )
    expected = f"a message in {AUDIT} for each of the 3 uploads, and the last two in a DLQ."
    hints = (
        "A bucket's own rules cannot send to a FIFO queue. A rule on the bus can.",
        'The target needs `"SqsParameters": {"MessageGroupId": ...}`. The queue needs '
        "content-based deduplication, and a policy that admits `events.amazonaws.com`.",
        "The net is the target's `\"DeadLetterConfig\"`, not the queue's redrive policy. It is a "
        "standard queue, needs a policy too, and must keep messages for a week. " + _GIVE_UP_HINT,
    )

    def take_down(self, drill: Drill, seconds: float) -> None:
        if drill.blueprint.queue(AUDIT):
            drill.cloud.disrupt(AUDIT, seconds)

    def shut(self, drill: Drill) -> None:
        if queue := drill.blueprint.queue(AUDIT):
            Handle(drill, queue).refuse_everybody()

    def judge(self, seen: Evidence) -> str:
        if not seen.blueprint.queue(AUDIT):
            raise MistakeError(
                "no-queue",
                "no upload was audited.",
                f"there is no queue named {AUDIT}, which is where compliance looks.",
                hop=Hop(lacks=AUDIT),
            )
        for upload in self.uploads:
            self.require_arrived(seen, upload.key, f"{AUDIT} has no record of {upload.key}.")
        again = self.uploads[-1].key
        self.require_arrived(seen, again, f"the second upload of {again} was not audited.", 2)
        self.require_this_bucket_only(seen)
        return f"every upload was audited, and {self.require_kept(seen)} kept a failure."
