"""The pages of a listing."""

from collections.abc import Sequence
from typing import Any

from .errors import AwsError
from .service import Call, Json
from .spec import spec_of


def page(key: str, items: Sequence[Any], call: Call, paging: tuple[str, str, str]) -> Json:
    """One page of a listing. `paging` names the token sent, the limit, and the token returned."""
    spec = spec_of(call.service)
    token, limit = call.params.get(paging[0], ""), call.params.get(paging[1])
    if token and not token.isdecimal():
        raise AwsError(spec.bad_token_code, f"The specified {paging[0]} is invalid.")
    if size := spec.page_sizes.get(call.operation):
        limit = min(limit or size.usual, size.most)
    start = int(token or 0)
    end = start + limit if limit else len(items)
    return {key: list(items[start:end])} | ({paging[2]: str(end)} if end < len(items) else {})
