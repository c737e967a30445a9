"""Lab 08's starting points."""

from ...staging import Builder, Given
from ..shared import newsroom
from ..shared.newsroom import UPLOADS
from .photo_queues import EVENTS


def closed_queue(builder: Builder) -> Given:
    return Given(
        bucket=builder.bucket(UPLOADS), queue=builder.queue(EVENTS), account=builder.cloud.account
    )


def open_queue(builder: Builder) -> Given:
    given = closed_queue(builder)
    newsroom.let_bucket_send(builder, given.bucket, given.queue)
    return given
