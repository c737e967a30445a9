"""A trail's own job: a file of records in its bucket, about every five minutes.

Source: CloudTrail User Guide, "CloudTrail log file examples".
"""

import gzip
from typing import TYPE_CHECKING

from ...iam import accounts
from ...runtime import moto_backend
from ...runtime.arns import parse
from ...runtime.errors import AwsError
from ...runtime.ids import Ids
from ...runtime.service import Json
from ...shared.json_text import compact
from . import bucket_policy
from .trail import Trail

if TYPE_CHECKING:
    from .service import Cloud

INTERVAL_SECONDS = 300


class LogFiles:
    def __init__(self, cloud: "Cloud", ids: Ids) -> None:
        self._cloud = cloud
        self._ids = ids
        self._waiting: dict[tuple[str, str], list[Json]] = {}

    def add(self, trail: Trail, record: Json) -> None:
        region = record["awsRegion"]
        if (trail.arn, region) not in self._waiting:
            self._cloud.clock.after(INTERVAL_SECONDS, self._write, trail, region)
        self._waiting.setdefault((trail.arn, region), []).append(record)

    def _write(self, trail: Trail, region: str) -> None:
        cloud, records = self._cloud, self._waiting.pop((trail.arn, region))
        try:
            bucket_policy.require_access(cloud, trail.arn, trail.settings)
        except AwsError as error:
            is_missing = error.code == "S3BucketDoesNotExistException"
            trail.status["LatestDeliveryError"] = "NoSuchBucket" if is_missing else "AccessDenied"
            return
        account, now, bucket = parse(trail.arn).account, cloud.now, trail.settings["S3BucketName"]
        folder = f"{bucket_policy.folder_of(trail.arn, trail.settings)}/CloudTrail/{region}"
        name = f"{account}_CloudTrail_{region}_{now:%Y%m%dT%H%MZ}_{self._ids.hex(16)}.json.gz"
        body = gzip.compress(compact({"Records": records}).encode(), mtime=0)
        s3 = accounts.client(cloud, "s3", moto_backend.bucket_owner(bucket) or account)
        with cloud.cloudtrail.unrecorded():
            s3.put_object(Bucket=bucket, Key=f"{folder}/{now:%Y/%m/%d}/{name}", Body=body)
        trail.status.pop("LatestDeliveryError", None)
        trail.status["LatestDeliveryTime"] = now
