"""An SNS topic."""

from typing import Any

from ...cloud.runtime.arns import name_of
from ...cloud.runtime.service import Json
from ..account import Service
from ..ownership import Change, Naming, Target
from ._base import TAGGING, Creation, Kind, Listed, Listing, Turn

TEXTS_COST_MONEY = "text messages cost money, and would go to a real phone"


class Topic(Kind):
    name, service, turn = "topic", "sns", Turn.STORES
    naming = Naming(
        "arn:aws:sns:{region}:{account}:", called_name_in="CreateTopic", dimension="TopicName"
    )
    blueprint_field = "topics"
    creation = Creation("CreateTopic", "Name")
    changes = (
        Change("CreateTopic", Target("Name")),
        Change("SetTopicAttributes AddPermission RemovePermission DeleteTopic", Target("TopicArn")),
        Change(f"{TAGGING} PutDataProtectionPolicy", Target("ResourceArn")),
        Change("Publish PublishBatch", Target("[TopicArn, TargetArn][]"), traffic=True),
    )
    traffic_ids = ("MessageId",)
    listings = (Listing("ListTopics", "Topics", "TopicArn"),)
    typical_actions = ("sns:CreateTopic", "sns:Publish", "sns:DeleteTopic")

    def reason_to_keep_local(self, operation: str, params: Json) -> str | None:
        return TEXTS_COST_MONEY if "PhoneNumber" in params else None

    def listed(self, sns: Service) -> Listed:
        return ((name_of(arn), arn) for arn in sns.all("ListTopics", "Topics[].TopicArn"))

    def tags(self, sns: Service, name: str) -> Any:
        return sns("ListTagsForResource", ResourceArn=self.arn(sns, name)).get("Tags")

    def delete(self, sns: Service, name: str) -> None:
        sns("DeleteTopic", TopicArn=self.arn(sns, name))


KIND = Topic()
