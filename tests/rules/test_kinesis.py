"""Kinesis Data Streams: shards, their limits, iterators, scaling and retention."""

import hashlib
import json
from collections import Counter

import pytest

from labsupport.cloud import NotModelledError, trace
from labsupport.cloud.services.kinesis import PutThrottled
from tests.streams import MIB, Stream, refused

EXCEEDED = "ProvisionedThroughputExceededException"


def failures(results):
    return sum("ErrorCode" in result for result in results)


def riders(count):
    return [f"rider-{number}" for number in range(count)]


def scale(stream, shards):
    answer = stream.client.update_shard_count(
        **stream.named, TargetShardCount=shards, ScalingType="UNIFORM_SCALING"
    )
    stream.aws.wait(10)
    return answer


def test_a_stream_takes_no_records_until_it_is_active(aws):
    kinesis, named = aws.client("kinesis"), {"StreamName": "rides"}
    kinesis.create_stream(**named, ShardCount=1)
    assert kinesis.describe_stream(**named)["StreamDescription"]["StreamStatus"] == "CREATING"
    with refused("ResourceNotFoundException"):
        kinesis.put_record(**named, Data=b"early", PartitionKey="k")
    with refused("ResourceInUseException", "already exists"):
        kinesis.create_stream(**named, ShardCount=1)
    kinesis.get_waiter("stream_exists").wait(**named)
    assert kinesis.put_record(**named, Data=b"x", PartitionKey="k")["ShardId"].endswith("000")
    assert aws.client("kinesis", "us-east-1").list_streams()["StreamNames"] == []
    kinesis.delete_stream(**named)
    assert kinesis.list_streams()["StreamNames"] == []


def test_the_md5_of_the_key_picks_the_shard(aws):
    stream = Stream(aws, shards=3)
    ranges = {shard["ShardId"]: shard["HashKeyRange"] for shard in stream.shards()}
    for key in [*riders(30), "新加坡"]:
        keys = ranges[stream.put(key=key)["ShardId"]]
        hashed = int(hashlib.md5(key.encode()).hexdigest(), 16)
        assert int(keys["StartingHashKey"]) <= hashed <= int(keys["EndingHashKey"])
    assert stream.put(ExplicitHashKey=str(2**128 - 1))["ShardId"] == "shardId-000000000002"
    with refused("InvalidArgumentException", "ExplicitHashKey"):
        stream.put(ExplicitHashKey=str(2**128))
    stream.put(key="k" * 256)
    with refused("ValidationException", "256"):
        stream.put(key="k" * 257)


def test_a_shard_takes_a_thousand_records_a_second(cloud, aws):
    stream = Stream(aws)
    assert failures(stream.flood(riders(1_000))) == 0
    with pytest.raises(stream.client.exceptions.ProvisionedThroughputExceededException) as raised:
        stream.put("one too many")
    assert raised.value.response["ResponseMetadata"]["HTTPStatusCode"] == 400
    assert isinstance(cloud.trace[-1], PutThrottled)
    assert "1,000 records" in cloud.trace[-1].reason
    aws.wait(1)
    stream.put()
    aws.wait(60)
    counted = {
        name: aws.metric("AWS/Kinesis", name, stream.named)
        for name in ("IncomingRecords", "WriteProvisionedThroughputExceeded")
    }
    assert counted == {"IncomingRecords": [1_001], "WriteProvisionedThroughputExceeded": [1]}


def test_a_shard_takes_a_mebibyte_a_second_keys_included(aws):
    stream = Stream(aws)
    stream.put(b"x" * (MIB - 2), key="kk")
    with refused(EXCEEDED, "shardId-000000000000 in stream rides"):
        stream.put(b"")
    aws.wait(1)
    with refused("ValidationException"):
        stream.put(b"x" * (MIB - 1), key="kk")


def test_a_large_record_is_a_burst_that_later_seconds_pay_for(aws):
    stream = Stream(aws)
    stream.client.update_max_record_size(StreamARN=stream.arn, MaxRecordSizeInKiB=4_096)
    stream.put(b"x" * (3 * MIB - 1))
    aws.wait(2)
    with refused(EXCEEDED):
        stream.put()
    aws.wait(1)
    stream.put()


def test_boto3_retries_a_throttled_put_record_by_itself(aws):
    stream = Stream(aws)
    aws.wait(0.99)
    stream.flood(riders(1_000))
    answer = aws.client("kinesis").put_record(**stream.named, Data=b"x", PartitionKey="k")
    assert answer["ResponseMetadata"]["RetryAttempts"] > 0


def test_put_records_succeeds_with_its_failures_in_place(aws):
    stream = Stream(aws, shards=2)
    full = stream.flood(["hot"] * 1_000)[0]["ShardId"]
    cool = next(key for key in riders(9) if "ErrorCode" not in stream.flood([key])[0])
    entries = [{"Data": b"x", "PartitionKey": key} for key in ("hot", cool, "hot")]
    answer = aws.client("kinesis").put_records(**stream.named, Records=entries)
    assert answer["ResponseMetadata"]["HTTPStatusCode"] == 200
    assert answer["FailedRecordCount"] == 2
    assert [r.get("ErrorCode") for r in answer["Records"]] == [EXCEEDED, None, EXCEEDED]
    assert full in answer["Records"][0]["ErrorMessage"]
    assert answer["Records"][1].keys() == {"ShardId", "SequenceNumber"}


def test_a_bad_batch_stores_nothing(aws):
    stream, entry = Stream(aws), {"Data": b"x", "PartitionKey": "k"}
    for code, records in [
        ("ValidationException", [entry] * 501),
        ("ValidationException", [entry, {"Data": b"x"}]),
        ("InvalidArgumentException", [entry | {"Data": b"x" * (MIB - 1)}] * 11),
    ]:
        with refused(code):
            stream.client.put_records(**stream.named, Records=records)
    assert stream.data() == []


def test_more_shards_help_many_keys_and_never_one(aws):
    stream = Stream(aws, shards=4)
    assert failures(stream.flood(["singapore"] * 1_500)) == 500
    aws.wait(1)
    results = stream.flood(riders(1_500))
    assert failures(results) == 0
    assert min(Counter(result["ShardId"] for result in results).values()) > 300


def test_each_kind_of_iterator(aws):
    stream = Stream(aws)
    stream.put("a")
    aws.wait(5)
    moment, second = aws.now(), stream.put("b")["SequenceNumber"]
    latest = stream.iterator("LATEST")
    third = stream.put("c", SequenceNumberForOrdering=second)["SequenceNumber"]
    assert int(third) > int(second)
    at = {"StartingSequenceNumber": second}
    assert stream.data() == [b"a", b"b", b"c"]
    assert stream.data(latest) == [b"c"]
    assert stream.data(stream.iterator("AT_SEQUENCE_NUMBER", **at)) == [b"b", b"c"]
    assert stream.data(stream.iterator("AFTER_SEQUENCE_NUMBER", **at)) == [b"c"]
    assert stream.data(stream.iterator("AT_TIMESTAMP", Timestamp=moment)) == [b"b", b"c"]
    with refused("InvalidArgumentException"):
        stream.iterator("AT_SEQUENCE_NUMBER", StartingSequenceNumber="1")
    with refused("ResourceNotFoundException"):
        stream.iterator(shard=1)
    with refused("InvalidArgumentException"):
        stream.read("nonsense")


def test_a_reader_follows_its_iterator_which_lasts_five_minutes(aws):
    stream = Stream(aws)
    stream.flood(["k"] * 3)
    aws.wait(7)
    first = stream.read(Limit=2)
    assert (len(first["Records"]), first["MillisBehindLatest"]) == (2, 7_000)
    aws.wait(300)
    second = stream.read(first["NextShardIterator"])
    assert (len(second["Records"]), second["MillisBehindLatest"]) == (1, 0)
    aws.wait(301)
    with refused("ExpiredIteratorException"):
        stream.read(second["NextShardIterator"])


def test_a_shard_answers_five_reads_a_second(aws):
    stream = Stream(aws)
    for _ in range(5):
        stream.read()
    with refused(EXCEEDED):
        stream.read()
    aws.wait(1)
    stream.read()


def test_a_read_of_ten_mebibytes_blocks_the_next_five_seconds(aws):
    stream = Stream(aws)
    for _ in range(11):
        stream.put(b"x" * (MIB - 1))
        aws.wait(1)
    first = stream.read()
    assert len(first["Records"]) == 10
    aws.wait(3)
    with refused(EXCEEDED):
        stream.read(first["NextShardIterator"])
    aws.wait(2)
    assert len(stream.data(first["NextShardIterator"])) == 1


def test_records_stay_for_the_retention_period_read_or_not(cloud, aws):
    stream = Stream(aws)
    stream.put("read")
    stream.read()
    stream.put("unread")
    aws.wait(86_399)
    assert [record["Data"] for record in stream.read(Limit=1)["Records"]] == [b"read"]
    aws.wait(1)
    assert stream.data() == []
    assert len([event for event in cloud.trace if isinstance(event, trace.Expired)]) == 1
    stream.put("kept")
    stream.client.increase_stream_retention_period(**stream.named, RetentionPeriodHours=8_760)
    aws.wait(30 * 86_400)
    assert stream.data() == [b"kept"]
    with refused("InvalidArgumentException"):
        stream.client.increase_stream_retention_period(**stream.named, RetentionPeriodHours=8_761)
    with refused("InvalidArgumentException"):
        stream.client.decrease_stream_retention_period(**stream.named, RetentionPeriodHours=23)
    stream.client.decrease_stream_retention_period(**stream.named, RetentionPeriodHours=24)
    assert stream.data() == []


def test_a_split_closes_the_parent_which_keeps_its_records(aws):
    stream = Stream(aws)
    stream.put("before")
    stream.client.split_shard(
        **stream.named, ShardToSplit="shardId-000000000000", NewStartingHashKey="100"
    )
    assert stream.put("after")["ShardId"] == "shardId-000000000002"
    pair = {"ShardToMerge": "shardId-000000000001", "AdjacentShardToMerge": "shardId-000000000002"}
    with refused("ResourceInUseException", "UPDATING"):
        stream.client.merge_shards(**stream.named, **pair)
    parent = stream.read()
    assert [record["Data"] for record in parent["Records"]] == [b"before"]
    assert "NextShardIterator" not in parent
    assert [child["ShardId"] for child in parent["ChildShards"]] == list(pair.values())
    aws.wait(10)
    stream.client.merge_shards(**stream.named, **pair)
    merged = stream.shards()[-1]
    assert [merged["ParentShardId"], merged["AdjacentParentShardId"]] == list(pair.values())
    aws.wait(86_401)
    assert stream.shards() == [merged]


def test_the_shard_count_can_double_or_halve_ten_times_a_day(aws):
    stream = Stream(aws, shards=2)
    with refused("InvalidArgumentException", "double"):
        scale(stream, 5)
    assert scale(stream, 3)["CurrentShardCount"] == 2
    ranges = [s["HashKeyRange"] for s in stream.shards(ShardFilter={"Type": "AT_LATEST"})]
    assert sorted(int(r["StartingHashKey"]) for r in ranges) == [0, 2**128 // 3, 2**129 // 3]
    with refused("InvalidArgumentException", "half"):
        scale(stream, 1)
    for count in [2, 3] * 4 + [2]:
        scale(stream, count)
    with refused("LimitExceededException"):
        scale(stream, 3)
    assert stream.summary()["OpenShardCount"] == 2
    pages = stream.shards(MaxResults=3), stream.client.list_shards(**stream.named, MaxResults=3)
    rest = stream.client.list_shards(NextToken=pages[1]["NextToken"])["Shards"]
    assert pages[0] + rest == stream.shards()


def test_on_demand_throttles_a_new_peak_and_has_doubled_fifteen_minutes_later(aws):
    stream = Stream(aws, shards=None, StreamModeDetails={"StreamMode": "ON_DEMAND"})

    def peak():
        return failures(stream.flood(riders(500), b"x" * 10_000))

    assert stream.summary()["OpenShardCount"] == 4
    assert peak() > 0
    aws.wait(14 * 60)
    assert peak() > 0
    aws.wait(60)
    assert stream.summary()["OpenShardCount"] == 8
    assert peak() == 0
    assert failures(stream.flood(["hot"] * 1_200)) >= 200
    with refused("ValidationException", "On-Demand"):
        scale(stream, 16)


def test_switching_modes_keeps_the_shards_and_works_twice_a_day(aws):
    stream = Stream(aws, shards=2)

    def switch(mode):
        stream.client.update_stream_mode(
            StreamARN=stream.arn, StreamModeDetails={"StreamMode": mode}
        )
        aws.wait(10)

    switch("ON_DEMAND")
    assert stream.summary()["OpenShardCount"] == 2
    switch("PROVISIONED")
    with refused("LimitExceededException"):
        switch("ON_DEMAND")


def test_a_role_needs_each_action(aws):
    stream = Stream(aws)
    source = """
        import boto3
        def handler(event, context):
            kinesis, record = boto3.client("kinesis"), {"Data": "x", "PartitionKey": "k"}
            kinesis.put_record(StreamName="rides", **record)
            kinesis.put_records(StreamName="rides", Records=[record])
    """
    aws.function("producer", source, actions=["kinesis:PutRecord"])
    failure = json.load(aws.lambda_.invoke(FunctionName="producer")["Payload"])
    assert failure["errorType"] == "AccessDeniedException"
    assert stream.data() == [b"x"]


def test_what_is_not_modelled_is_refused_by_name(aws):
    stream = Stream(aws)
    with pytest.raises(NotModelledError, match="RegisterStreamConsumer"):
        stream.client.register_stream_consumer(StreamARN=stream.arn, ConsumerName="fan-out")
    with pytest.raises(NotModelledError, match="AUTO"):
        stream.client.create_stream(StreamName="auto", RecordDistributionStrategy="AUTO")
    with pytest.raises(NotModelledError, match=r"PutRecord\.Latency"):
        aws.metric("AWS/Kinesis", "PutRecord.Latency", stream.named)
