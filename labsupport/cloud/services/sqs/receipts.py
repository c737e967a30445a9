"""Receipt handles, and the two things that they allow: deleting, and changing visibility.

Source: DeleteMessage and ChangeMessageVisibility.
"""

import base64
import re
from typing import TYPE_CHECKING

from .errors import invalid_value, refusal
from .message import Message
from .queue import Queue
from .settings import MAX_VISIBILITY_SECONDS

if TYPE_CHECKING:
    from .service import Cloud

_PREFIX = "AQEB"


def handle_for(queue: Queue, message: Message) -> str:
    text = f"{message.receive_count} {message.track} {queue.arn}"
    return _PREFIX + base64.b64encode(text.encode()).decode()


def delete(cloud: "Cloud", queue: Queue, handle: str) -> None:
    message, is_latest = _look_up(queue, handle)
    queue.metrics.count("NumberOfMessagesDeleted")
    # An older handle succeeds, but "the message might not be deleted".
    if message is not None and (is_latest or not cloud.faults.duplicate()):
        queue.delete(message)


def change_visibility(cloud: "Cloud", queue: Queue, handle: str, seconds: int) -> None:
    check_visibility(seconds)
    message, is_latest = _look_up(queue, handle)
    if message is None:
        raise invalid_value(
            "ReceiptHandle",
            handle,
            "Message does not exist or is not available for visibility timeout change.",
        )
    if not is_latest:
        raise refusal("MessageNotInflight", "The message referred to isn't in flight.")
    if cloud.clock.now + seconds > message.received_at + MAX_VISIBILITY_SECONDS:
        raise invalid_value(
            "VisibilityTimeout",
            seconds,
            "Total VisibilityTimeout for the message is beyond the limit "
            f"[{MAX_VISIBILITY_SECONDS} seconds]",
        )
    if seconds:
        queue.hide(message, seconds)
    else:
        queue.reveal(message)


def check_visibility(seconds: int) -> None:
    if not 0 <= seconds <= MAX_VISIBILITY_SECONDS:
        raise invalid_value(
            "VisibilityTimeout", seconds, f"Must be between 0 and {MAX_VISIBILITY_SECONDS}."
        )


def _look_up(queue: Queue, handle: str) -> tuple[Message | None, bool]:
    """The message, if it is still there, and whether the handle is from its latest receive."""
    try:
        text = base64.b64decode(handle.removeprefix(_PREFIX), validate=True).decode()
    except ValueError:
        text = ""
    parts = re.fullmatch(r"(\d+) (\S+) (\S+)", text)
    if parts is None or parts[3] != queue.arn:
        raise refusal(
            "ReceiptHandleIsInvalid",
            f'The input receipt handle "{handle}" is not a valid receipt handle.',
            404,
        )
    message = queue.messages.get(parts[2])
    is_latest = message is not None and message.receive_count == int(parts[1])
    if queue.settings.fifo and message and not (is_latest and message.state == "in flight"):
        raise invalid_value("ReceiptHandle", handle, "The receipt handle has expired.")
    return message, is_latest
