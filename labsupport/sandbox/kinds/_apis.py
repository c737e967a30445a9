"""What the two kinds of API share."""

import re

from ..ownership import Ownership


def api_id(own: Ownership, collection: str, text: str) -> str | None:
    """From an id, or from the ARN of an API or of a part of one."""
    if ":" not in text:
        return text
    found = re.fullmatch(rf"arn:aws:apigateway:{own.region}::/{collection}/(\w+)(/.*)?", text)
    return found[1] if found else None
