"""Which API calls reach a rule, and what their events say."""

import gzip
import json
from contextlib import suppress

import pytest
from botocore.exceptions import ClientError

import labsupport
from labsupport import blueprint, plots
from labsupport.cloud import NotModelledError
from tests.account import Account, policy
from tests.blueprint.test_blueprint import build_everything
from tests.events import allowing, arrived, log_bucket, table, trail, watching
from tests.functions import invoke, watched
from tests.messaging import HOME, assumable_role, client_as, in_region, refused

API_CALL = "AWS API Call via CloudTrail"
WITH_READS = "ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS"
OBJECTS = "AWS::S3::Object"


def calls_to(*names):
    return {"detail": {"eventName": list(names)}}


def heard(aws, queue):
    aws.wait(60)
    return [event["detail"] for event in arrived(aws, queue)]


def names(aws, queue):
    return sorted(record["eventName"] for record in heard(aws, queue))


def drop_table(aws, name="orders"):
    aws.client("dynamodb").delete_table(TableName=table(aws, name))


def why(cloud, name):
    cloud.wait(60)
    return repr(plots.why(cloud.trace, name))


def select(aws, **selectors):
    aws.client("cloudtrail").put_event_selectors(TrailName="audit", **selectors)


class TestTrails:
    def test_a_call_becomes_an_event_after_a_delay(self, aws):
        trail(aws)
        queue = watching(aws, calls_to("DeleteTable"))
        drop_table(aws)
        assert arrived(aws, queue) == []
        aws.wait(60)
        [event] = arrived(aws, queue)
        assert (event["source"], event["detail-type"]) == ("aws.dynamodb", API_CALL)
        record = event["detail"]
        assert event["time"] == record["eventTime"] == "2026-01-05T09:00:00Z"
        assert (record["eventSource"], record["readOnly"]) == ("dynamodb.amazonaws.com", False)
        assert record["requestParameters"] == {"tableName": "orders"}
        assert record["responseElements"]["tableDescription"]["tableStatus"] == "DELETING"
        assert record["userIdentity"]["type"] == "IAMUser"

    def test_without_a_trail_only_event_history_has_the_call(self, cloud, aws):
        queue = watching(aws, calls_to("DeleteTable"))
        drop_table(aws)
        assert heard(aws, queue) == []
        asked = [{"AttributeKey": "EventName", "AttributeValue": "DeleteTable"}]
        [found] = aws.client("cloudtrail").lookup_events(LookupAttributes=asked)["Events"]
        assert json.loads(found["CloudTrailEvent"])["requestParameters"] == {"tableName": "orders"}
        assert "the account has no trail" in why(cloud, "DeleteTable")

    def test_a_trail_logs_only_between_start_and_stop_and_logs_its_own_stopping(self, cloud, aws):
        trail(aws, logging=False)
        queue, cloudtrail = (
            watching(aws, calls_to("DeleteTable", "StopLogging")),
            aws.client("cloudtrail"),
        )
        drop_table(aws, "before")
        cloudtrail.start_logging(Name="audit")
        cloudtrail.stop_logging(Name="audit")
        drop_table(aws, "after")
        assert names(aws, queue) == ["StopLogging"]
        assert "the trail audit is not logging" in why(cloud, "DeleteTable")

    def test_events_go_to_the_default_bus_alone(self, cloud, aws):
        trail(aws)
        aws.client("events").create_event_bus(Name="security")
        queue = watching(aws, calls_to("DeleteTable"), EventBusName="security")
        drop_table(aws)
        assert heard(aws, queue) == []
        assert "it is on the bus security" in why(cloud, "DeleteTable")

    def test_a_trail_needs_a_bucket_that_admits_it(self, aws):
        cloudtrail, s3 = aws.client("cloudtrail"), aws.client("s3")
        with refused("S3BucketDoesNotExistException"):
            cloudtrail.create_trail(Name="audit", S3BucketName="absent")
        bucket = log_bucket(aws, prefix="security/")
        with refused("InsufficientS3BucketPolicyException", bucket):
            cloudtrail.create_trail(Name="audit", S3BucketName=bucket)
        cloudtrail.create_trail(Name="audit", S3BucketName=bucket, S3KeyPrefix="security")
        s3.delete_bucket_policy(Bucket=bucket)
        with refused("InsufficientS3BucketPolicyException"):
            cloudtrail.create_trail(Name="second", S3BucketName=bucket, S3KeyPrefix="security")

    def test_a_bucket_policy_for_anyone_else_is_refused(self, aws):
        bucket = log_bucket(aws)
        public = allowing("s3:GetObject", f"arn:aws:s3:::{bucket}/*") | {"Principal": "*"}
        with pytest.raises(NotModelledError, match="bucket policies"):
            aws.client("s3").put_bucket_policy(Bucket=bucket, Policy=policy(public))

    def test_a_log_file_arrives_in_five_minutes(self, aws):
        trail(aws)
        drop_table(aws)
        aws.wait(3_600)
        s3 = aws.client("s3")
        [file] = s3.list_objects_v2(Bucket="audit-logs")["Contents"]
        assert file["Key"].startswith(f"AWSLogs/{HOME}/CloudTrail/ap-southeast-1/2026/01/05/")
        text = gzip.decompress(s3.get_object(Bucket="audit-logs", Key=file["Key"])["Body"].read())
        assert [r["eventName"] for r in json.loads(text)["Records"]] == [
            "CreateTable",
            "DeleteTable",
        ]

    def test_bad_settings_leave_the_trail_as_it_was(self, aws):
        arn, cloudtrail = trail(aws, IsMultiRegionTrail=True), aws.client("cloudtrail")
        before = cloudtrail.get_trail(Name="audit")["Trail"]
        with refused("InvalidParameterCombinationException"):
            cloudtrail.update_trail(Name="audit", IncludeGlobalServiceEvents=False)
        with refused("InvalidEventSelectorsException"):
            bare = {"Type": OBJECTS, "Values": ["arn:aws:s3:::no-slash"]}
            select(aws, EventSelectors=[{"DataResources": [bare]}])
        with refused("InvalidHomeRegionException"):
            aws.client("cloudtrail", "eu-west-1").stop_logging(Name=arn)
        assert cloudtrail.get_trail(Name="audit")["Trail"] == before


class TestRegions:
    def test_a_rule_hears_only_its_own_region(self, cloud, aws):
        trail(aws, IsMultiRegionTrail=True)
        far = in_region(aws, "eu-west-1")
        here = watching(aws, calls_to("DeleteTable"))
        drop_table(far)
        assert "it is in ap-southeast-1, and the event is in eu-west-1" in why(cloud, "DeleteTable")
        there = watching(far, calls_to("DeleteTable"))
        drop_table(far)
        assert (names(aws, here), names(far, there)) == ([], ["DeleteTable"])

    def test_a_trail_covers_one_region_unless_told_otherwise(self, cloud, aws):
        trail(aws)
        far = in_region(aws, "eu-west-1")
        queue = watching(far, calls_to("DeleteTable"))
        drop_table(far)
        assert heard(far, queue) == []
        assert "the trail audit logs only ap-southeast-1" in why(cloud, "DeleteTable")

    @pytest.mark.parametrize(
        ("home", "settings", "logged"),
        [
            ("ap-southeast-1", {"IsMultiRegionTrail": True}, True),
            ("ap-southeast-1", {"IncludeGlobalServiceEvents": True}, False),
            ("us-east-1", {}, True),
            ("us-east-1", {"IncludeGlobalServiceEvents": False}, False),
        ],
    )
    def test_iam_is_recorded_in_us_east_1(self, aws, home, settings, logged):
        trail(in_region(aws, home), **settings)
        virginia, pattern = in_region(aws, "us-east-1"), {"source": ["aws.iam"]}
        here, there = watching(aws, pattern), watching(virginia, pattern)
        aws.iam.create_user(UserName="intruder")
        assert (names(aws, here), names(virginia, there)) == ([], ["CreateUser"] * logged)

    def test_a_root_sign_in_has_its_own_type(self, cloud, aws):
        trail(aws, IsMultiRegionTrail=True)
        virginia, root = in_region(aws, "us-east-1"), {"userIdentity": {"type": ["Root"]}}
        as_call = watching(virginia, {"detail-type": [API_CALL], "detail": root}, "calls")
        as_sign_in = watching(virginia, {"source": ["aws.signin"], "detail": root}, "sign-ins")
        cloud.cloudtrail.sign_in_as_user()
        cloud.cloudtrail.sign_in_as_root()
        assert heard(virginia, as_call) == []
        [event] = arrived(virginia, as_sign_in)
        assert event["detail-type"] == "AWS Console Sign In via CloudTrail"
        assert event["detail"]["responseElements"] == {"ConsoleLogin": "Success"}
        asked = [{"AttributeKey": "EventName", "AttributeValue": "ConsoleLogin"}]
        history = virginia.client("cloudtrail").lookup_events(LookupAttributes=asked)["Events"]
        assert [found["Username"] for found in history] == ["root", "learner"]
        assert "CloudTrail records the sign-in in us-east-1" in why(cloud, "ConsoleLogin")


class TestCategories:
    def test_a_read_needs_the_opt_in_state(self, cloud, aws):
        trail(aws)
        pattern = calls_to("ListTables", "CreateTable")
        plain, opted = watching(aws, pattern, "plain"), watching(aws, pattern, State=WITH_READS)
        table(aws)
        aws.client("dynamodb").list_tables()
        assert names(aws, plain) == ["CreateTable"]
        assert names(aws, opted) == ["CreateTable", "ListTables"]
        assert WITH_READS in why(cloud, "ListTables")

    def test_a_read_that_is_not_named_like_one_needs_no_opt_in(self, aws):
        trail(aws)
        queue = watching(aws, calls_to("AssumeRole"))
        client_as(aws, assumable_role(aws, "deployer"), "sqs")
        [record] = heard(aws, queue)
        assert (record["readOnly"], record["responseElements"]) == (True, None)

    def test_a_write_only_trail_logs_no_reads(self, aws):
        trail(aws)
        select(aws, EventSelectors=[{"ReadWriteType": "WriteOnly"}])
        queue = watching(aws, calls_to("ListTables"), State=WITH_READS)
        aws.client("dynamodb").list_tables()
        assert heard(aws, queue) == []

    @pytest.mark.parametrize(
        "selectors",
        [
            {
                "EventSelectors": [
                    {"DataResources": [{"Type": OBJECTS, "Values": ["arn:aws:s3:::files/in/"]}]}
                ]
            },
            {
                "AdvancedEventSelectors": [
                    {
                        "FieldSelectors": [
                            {"Field": "eventCategory", "Equals": ["Data"]},
                            {"Field": "resources.type", "Equals": [OBJECTS]},
                            {"Field": "resources.ARN", "NotStartsWith": ["arn:aws:s3:::files/out"]},
                        ]
                    }
                ]
            },
        ],
    )
    def test_data_events_are_opt_in_and_an_ordinary_rule_gets_their_reads(
        self, cloud, aws, selectors
    ):
        trail(aws)
        s3, bucket = aws.client("s3"), log_bucket(aws, "files")
        queue = watching(aws, calls_to("PutObject", "GetObject"))
        s3.put_object(Bucket=bucket, Key="in/early", Body=b"x")
        assert "it is a data event" in why(cloud, "PutObject")
        select(aws, **selectors)
        s3.put_object(Bucket=bucket, Key="out/other", Body=b"x")
        s3.get_object(Bucket=bucket, Key="in/early")
        [record] = heard(aws, queue)
        assert record["requestParameters"] == {"bucketName": "files", "key": "in/early"}
        assert (record["eventName"], record["eventCategory"]) == ("GetObject", "Data")

    def test_items_and_invocations_can_be_selected_and_their_contents_are_left_out(self, aws):
        trail(aws)
        function, name = watched(aws), table(aws)
        kinds = {"AWS::DynamoDB::Table": "arn:aws:dynamodb", "AWS::Lambda::Function": function.arn}
        resources = [{"Type": kind, "Values": [value]} for kind, value in kinds.items()]
        select(aws, EventSelectors=[{"DataResources": resources}])
        queue = watching(aws, {"detail": {"eventCategory": ["Data"]}})
        aws.client("dynamodb").put_item(
            TableName=name, Item={"id": {"S": "a"}, "pin": {"S": "secret"}}
        )
        invoke(aws, function, {"pin": "secret"})
        records = heard(aws, queue)
        assert sorted(record["eventName"] for record in records) == ["Invoke", "PutItem"]
        assert "secret" not in json.dumps(records)

    def test_lambda_dates_its_event_names_and_a_handler_calls_as_its_role(self, aws):
        trail(aws)
        queue = watching(aws, calls_to("CreateFunction", "CreateFunction20150331", "CreateTopic"))
        code = "boto3.client('sns').create_topic(Name='news')"
        invoke(aws, watched(aws, code, variables={"PIN": "secret"}))
        records = {record["eventName"]: record for record in heard(aws, queue)}
        assert records.keys() == {"CreateFunction20150331", "CreateTopic"}
        assert "secret" not in json.dumps(records)
        issuer = records["CreateTopic"]["userIdentity"]["sessionContext"]["sessionIssuer"]
        assert issuer["userName"] == "worker-role"


def test_every_kind_of_call_makes_a_record_that_a_story_can_tell(cloud, aws):
    trail(aws, "watchful", IsMultiRegionTrail=True)
    queue = watching(aws, {"source": [{"prefix": "aws."}]}, "everything", State=WITH_READS)
    build_everything(cloud)
    sources = {record["eventSource"].partition(".")[0] for record in heard(aws, queue)}
    assert sources >= {"sqs", "sns", "lambda", "kms", "monitoring", "states", "kinesis", "s3"}
    assert "the rule everything matches" in why(cloud, "CreateTopic")


class TestPrevention:
    def test_deletion_protection_stops_even_an_administrator_and_the_attempt_is_heard(self, aws):
        trail(aws)
        queue, dynamodb = watching(aws, calls_to("DeleteTable")), aws.client("dynamodb")
        name = table(aws, DeletionProtectionEnabled=True)
        with refused("ValidationException", "protected against deletion"):
            dynamodb.delete_table(TableName=name)
        [record] = heard(aws, queue)
        assert (record["errorCode"], record["responseElements"]) == ("ValidationException", None)
        dynamodb.update_table(TableName=name, DeletionProtectionEnabled=False)
        dynamodb.delete_table(TableName=name)
        assert "errorCode" not in heard(aws, queue)[0]

    def test_a_deny_beats_an_allow_and_the_attempt_is_heard(self, aws):
        trail(aws)
        queue = watching(aws, calls_to("DeleteTable"))
        role = assumable_role(
            aws,
            "deployer",
            {"Effect": "Allow", "Action": "dynamodb:*", "Resource": "*"},
            {"Effect": "Deny", "Action": "dynamodb:DeleteTable", "Resource": "*"},
        )
        with refused("AccessDeniedException", "explicit deny"):
            client_as(aws, role, "dynamodb").delete_table(TableName=table(aws))
        assert [record["errorCode"] for record in heard(aws, queue)] == ["AccessDenied"]


class TestQuiet:
    def test_calls_leave_no_trace_where_no_rule_is_about_them(self, cloud, aws):
        watching(aws, {"source": ["aws.s3", "shop"]})
        drop_table(aws)
        assert cloud.trace == []

    def test_reading_a_blueprint_is_nobodys_call(self, cloud, aws):
        trail(aws, IsMultiRegionTrail=True)
        queue = watching(aws, {"detail": {"readOnly": [True]}}, State=WITH_READS)
        table(aws)
        heard(aws, queue)
        blueprint.read_local(cloud)
        cloud.disrupt("orders", 1)
        assert heard(aws, queue) == []

    def test_a_restored_trail_logs_and_a_restored_table_is_protected(self):
        with labsupport.simulate() as cloud:
            aws = Account.of(cloud)
            trail(aws)
            queue = watching(aws, calls_to("DeleteTable"))
            table(aws, DeletionProtectionEnabled=True)
            built = blueprint.read_local(cloud)
        with labsupport.simulate() as cloud:
            blueprint.restore(built, cloud)
            assert cloud.trace == []
            aws = Account.of(cloud)
            with suppress(ClientError):
                aws.client("dynamodb").delete_table(TableName="orders")
            assert [record["errorCode"] for record in heard(aws, queue)] == ["ValidationException"]
        assert "trail audit (one Region)\n  → default (API calls)" in repr(plots.diagram(built))
