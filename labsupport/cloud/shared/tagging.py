"""TagResource, UntagResource and ListTagsForResource, which four services spell almost alike.

Source: each service's TagResource.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..runtime.arns import parse
from ..runtime.errors import AwsError
from ..runtime.service import Api, Call, Json, operation
from ..runtime.spec import TagDialect, spec_of

if TYPE_CHECKING:
    from ..core import Core

MAX_TAGS = 50

Tags = dict[str, str]


def _dialect(call: Call) -> TagDialect:
    dialect = spec_of(call.service).tags
    assert dialect is not None
    return dialect


def _action(call: Call, operation: str) -> str:
    return f"{spec_of(call.service).iam_prefix or call.service}:{operation}"


def given_tags(cloud: "Core", call: Call, arn: str, kept: Tags | None = None) -> Tags:
    """`kept` with the call's tags. Tagging at creation needs the permission to tag, too."""
    dialect = _dialect(call)
    given: Any = call.params.get(dialect.member) or {}
    if given:
        cloud.access.require(call.caller, _action(call, "TagResource"), arn)
    if dialect.pair:
        key, value = dialect.pair
        given = {tag.get(key, ""): tag.get(value, "") for tag in given}
    tags: Tags = (kept or {}) | given
    if len(tags) > MAX_TAGS:
        raise AwsError(dialect.too_many, f"A resource can have at most {MAX_TAGS} tags.")
    return tags


def remove_tags(tags: Tags, keys: Sequence[str]) -> None:
    """A key that is not there is no error."""
    for key in keys:
        tags.pop(key, None)


def refuse_repeated_keys(call: Call) -> None:
    """In any service whose tags are a list, and whose spec has an error for it."""
    if (refusal := spec_of(call.service).repeated_tag) is None or "Delete" in call.operation:
        return
    params = call.params
    for holder in (params, params.get("Tagging"), *params.get("TagSpecifications", ())):
        tags = holder.get("Tags", holder.get("TagSet", ())) if isinstance(holder, dict) else ()
        keys = [tag.get("Key", tag.get("TagKey")) for tag in tags or ()]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            message = refusal.message.format(key=repeated[0])
            raise AwsError(refusal.code, message, blames_sender=call.service == "sns")


class TagApi(Api):
    def __init__(self, cloud: "Core", find: Callable[[str], Tags | None]) -> None:
        """`find` gives the tags of the resource with an ARN, if there is one."""
        super().__init__(cloud)
        self._find = find

    @operation("Tags", "tags")
    def tag_resource(self, call: Call, resource_arn: str) -> Json:
        tags = self._tags(call, resource_arn)
        tags.update(given_tags(self.cloud, call, resource_arn, tags))
        return {}

    @operation()
    def untag_resource(self, call: Call, resource_arn: str, tag_keys: Sequence[str]) -> Json:
        remove_tags(self._tags(call, resource_arn), tag_keys)
        return {}

    @operation()
    def list_tags_for_resource(self, call: Call, resource_arn: str) -> Json:
        dialect, tags = _dialect(call), self._tags(call, resource_arn)
        if dialect.pair is None:
            return {dialect.member: dict(tags)}
        return {dialect.member: [dict(zip(dialect.pair, tag, strict=True)) for tag in tags.items()]}

    def _tags(self, call: Call, arn: str) -> Tags:
        dialect = _dialect(call)
        self.cloud.access.require(call.caller, _action(call, call.operation), arn)
        is_local = parse(arn)[1:3] == (call.region, call.caller.account)
        tags = self._find(arn) if is_local else None
        if tags is None:
            raise AwsError(
                dialect.missing.code, f"Resource not found: '{arn}'", dialect.missing.status
            )
        return tags
