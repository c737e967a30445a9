"""A bucket's Region, versioning and notifications survive a blueprint."""

import labsupport
from labsupport import blueprint
from tests.account import Account
from tests.buckets import Bucket, rule
from tests.events import log_bucket
from tests.functions import parsed_bodies
from tests.messaging import in_region, partner_of


def test_a_copy_notifies_as_the_original_does_and_sends_no_test_event():
    with labsupport.simulate() as cloud:
        aws = Account.of(cloud)
        queue = Bucket(in_region(aws, "eu-west-1"), versioned=True).watched_by_queue(suffix=".jpg")
        Bucket(in_region(aws, "us-east-1"), "plain")
        broken, gone = Bucket(aws, "broken"), aws.queue("gone")
        broken.notify(rule(gone.arn), unchecked=True)
        aws.sqs.delete_queue(QueueUrl=gone.url)
        original = blueprint.read_local(cloud)
    assert [original.bucket(name).region for name in ("uploads", "plain")] == [
        "eu-west-1",
        "us-east-1",
    ]
    with labsupport.simulate() as cloud:
        blueprint.restore(original, cloud)
        assert blueprint.read_local(cloud) == original
        for key in ("a.jpg", "a.png"):
            cloud.client("s3").put_object(Bucket="uploads", Key=key, Body=b"x")
        cloud.wait(5)
        [body] = parsed_bodies(in_region(Account.of(cloud), "eu-west-1"), queue)
    found = body["Records"][0]["s3"]["object"]
    assert (found["key"], "versionId" in found) == ("a.jpg", True)


def test_a_blueprint_with_names_alone_still_restores(cloud):
    blueprint.restore(blueprint.Blueprint(buckets=["old"]), cloud)
    assert blueprint.read_local(cloud).bucket("old").region == cloud.region


def test_a_copy_of_a_trail_still_writes_to_another_accounts_bucket():
    with labsupport.simulate() as cloud:
        bucket = log_bucket(partner_of(Account.of(cloud)))
        cloud.client("cloudtrail").create_trail(Name="audit", S3BucketName=bucket)
        cloud.client("cloudtrail").start_logging(Name="audit")
        original = blueprint.read_local(cloud)
    with labsupport.simulate() as cloud:
        blueprint.restore(original, cloud)
        assert blueprint.read_local(cloud) == original
        aws = Account.of(cloud)
        aws.queue("recorded")
        cloud.wait(900)
        assert partner_of(aws).client("s3").list_objects_v2(Bucket=bucket)["KeyCount"] > 0
