"""Pictures, stories and logs of what has happened."""

from collections.abc import Mapping
from typing import Any

from requests import Response

from ... import plots
from ...cloud.shared.inbox import Mail
from ...display import Text
from ...plots.diagrams.building import outside_names
from ...staging.given import Named, name_of
from ...wording import near_matches
from .state import State


class Looking(State):
    @property
    def inbox(self) -> list[Mail]:
        """Every email and text message that SNS has sent.

        >>> [mail.text for mail in lab.inbox]
        """
        return self._target.inbox

    def timeline(self, only: Named | list[Named] | None = None) -> plots.Picture:
        """Each message's attempts, waits and end. `only` picks messages or resources.

        >>> lab.timeline()
        >>> lab.timeline(only=["pay-1", given.queue])
        """
        seen, wanted = (
            self._target.observed(),
            only if isinstance(only, list | tuple | set) else [only],
        )
        chosen = (
            None if only is None else [self._plain(name) for name in wanted if name is not None]
        )
        return plots.timeline(seen.trace, now=seen.now, only=chosen)

    def steps(self, message: str | None = None) -> plots.Picture:
        """The outside calls of each run that held the message, side by side.

        >>> lab.steps("pay-1")
        """
        with self._target.explained(message) as (seen, subject):
            return plots.steps(seen.trace, subject)

    def execution(self, which: str | Mapping[str, Any] | None = None) -> plots.Picture:
        """The states that a workflow's execution went through, with their tries and waits.

        Give its name, its ARN, the `id` in its input, or what `start_execution` returned. With
        none, it is the latest.

        >>> lab.execution()
        >>> lab.execution("order-1")
        """
        with self._target.explained(which) as (seen, subject):
            return plots.execution(seen.trace, subject, now=seen.now)

    def journey(self, message: str | Mapping[str, Any]) -> plots.Picture:
        """Everywhere that one message went, and how each branch ended.

        >>> lab.journey("pay-1")
        """
        with self._target.explained(message) as (seen, subject):
            return plots.journey(seen.trace, subject, now=seen.now)

    def depth(self, *queue_names: Named) -> plots.Picture:
        """How many messages each queue has held over time, or only these queues.

        >>> lab.depth()
        >>> lab.depth(given.queue)
        """
        seen, queues = self._target.observed(), [self._plain(name) for name in queue_names]
        return plots.depth(seen.trace, now=seen.now, queues=queues or None)

    def invocations(self) -> plots.Picture:
        """How often each function has run, against how much came in from outside.

        >>> lab.invocations()
        """
        seen = self._target.observed()
        return plots.invocations(seen.trace, now=seen.now)

    def shards(self, stream_name: Named | None = None) -> plots.Picture:
        """What each shard of a stream was offered, against its limit.

        >>> lab.shards(given.stream)
        """
        with self._target.explained() as (seen, _):
            return plots.shards(seen.trace, self._plain(stream_name) if stream_name else None)

    def responses(self) -> plots.Picture:
        """What an API told its clients, against what the service behind it stored.

        >>> lab.responses()
        """
        with self._target.explained() as (seen, _):
            return plots.responses(seen.trace)

    def diagram(self, around: Named | None = None) -> plots.Picture:
        """What is built now: each resource, and the ways that events go between them.

        A large design is drawn without its settings. Name a box to see it and its neighbours.

        >>> lab.diagram()
        >>> lab.diagram("payments")
        """
        built, name = self._target.built(), None if around is None else self._plain(around)
        return plots.diagram(built, hide=outside_names(built), around=name)

    def why(self, message: str | Mapping[str, Any] | Response) -> plots.Story:
        """One message's story, by its label on the timeline, its id, its S3 key or its response.

        Given what `requests` returned, why the API answered as it did.

        >>> lab.why("pay-1")
        """
        with self._target.explained(message) as (seen, subject):
            tell = plots.why_answered if isinstance(subject, Response) else plots.why
            return tell(seen.trace, subject)

    def logs(self, function_name: Named, last: int = 20) -> Text:
        """The end of a function's log in CloudWatch Logs.

        >>> lab.logs(given.function, last=40)
        """
        function_name = name_of(function_name)
        if (lines := self._target.log_lines(function_name)) is None:
            groups = self._target.log_groups()
            others = near_matches(function_name, (group.rpartition("/")[2] for group in groups))
            none = f"{function_name} has no log: it has not run, or its role may not write one."
            is_spelt_right = self._target.built().function(function_name) is not None
            return Text(none if is_spelt_right else f"{none} {others}")
        return Text("\n".join(line.rstrip().expandtabs(2) for line in lines[-last:]))
