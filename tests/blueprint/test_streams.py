"""Streams, and the APIs that feed them, in blueprints and diagrams."""

import requests

import labsupport
from labsupport import blueprint, plots
from labsupport.notebook.urls import api_url
from tests.account import Account
from tests.rest_apis import HttpApi, RestApi, offline, to_queue, to_stream  # noqa: F401
from tests.streams import Archive, Stream, processing


def test_a_copy_has_the_same_shards_and_delivers_at_once():
    with labsupport.simulate() as cloud:
        aws = Account.of(cloud)
        stream = Stream(aws, shards=2, Tags={"team": "maps"})
        Stream(aws, "elastic", shards=None, MaxRecordSizeInKiB=2_048)
        Archive(aws, stream, Prefix="raw/", **processing("AppendDelimiterToRecord"))
        stream.client.split_shard(
            **stream.named, ShardToSplit="shardId-000000000001", NewStartingHashKey=str(2**127 + 9)
        )
        shard = stream.put(key="rider-1")["ShardId"]
        built = blueprint.read_local(cloud)
    with labsupport.simulate(seed=1) as cloud:
        blueprint.restore(built, cloud)
        copy = blueprint.read_local(cloud)
        assert (copy.streams, copy.delivery_streams) == (built.streams, built.delivery_streams)
        kinesis, s3 = cloud.client("kinesis"), cloud.client("s3")
        stored = kinesis.put_record(StreamName="rides", Data=b"x", PartitionKey="rider-1")
        assert stored["ShardId"] == shard
        cloud.wait(305)
        [item] = s3.list_objects_v2(Bucket="archive", Prefix="raw/")["Contents"]
        assert item["Size"] == 2


def build_integrations(aws):
    stream, queue = Stream(aws), aws.queue("orders")
    Archive(aws, stream, Prefix="raw/")
    rest = RestApi(aws)
    responses = {200: "", 503: {"selectionPattern": "4..", "responseTemplates": {"a/b": "no"}}}
    rest.connect("/pings", "kinesis:action/PutRecord", to_stream("rides"), responses)
    source = "method.request.header.X-Order"
    rest.connect(
        "/orders",
        to_queue(queue),
        declared={source: True},
        requestParameters={
            "integration.request.querystring.Action": "'SendMessage'",
            "integration.request.querystring.MessageBody": source,
        },
    )
    limit = {"op": "replace", "path": "/~1orders/POST/throttling/burstLimit", "value": "1"}
    rest.client.update_stage(**rest.named, stageName="prod", patchOperations=[limit])
    rest.client.delete_integration_response(**rest.at("POST", "/pings"), statusCode="503")
    quick = HttpApi(aws, DefaultRouteSettings={"ThrottlingBurstLimit": 9})
    quick.client.create_stage(**quick.named, StageName="frozen")
    sending = {"QueueUrl": queue.url, "MessageBody": "$request.body"}
    quick.route("POST /orders", "SQS-SendMessage", sending)
    quick.client.create_deployment(**quick.named, StageName="frozen")
    quick.route("$default", "SQS-PurgeQueue", {"QueueUrl": queue.url})
    return rest.url, quick.url


def test_a_copy_serves_the_integrations_that_were_deployed():
    with labsupport.simulate() as cloud:
        rest, quick = build_integrations(Account.of(cloud))
        built = blueprint.read_local(cloud)
    with labsupport.simulate(seed=1) as cloud:
        blueprint.restore(built, cloud)
        assert blueprint.read_local(cloud) == built
        answers = [
            requests.post(f"{rest}/pings", json={"rider": "r-1"}),
            requests.post(f"{rest}/pings", json={}),
            requests.post(f"{rest}/orders", headers={"X-Order": "one"}),
            requests.post(f"{quick}/frozen/orders", "two"),
            requests.post(f"{quick}/frozen/purge"),
        ]
        assert [answer.status_code for answer in answers] == [200, 503, 200, 200, 404]
        aws = Account.of(cloud)
        assert [message["Body"] for message in aws.drain(aws.queue("orders"))] == ["one", "two"]
    assert api_url(built, {"ApiId": built.http_apis[0].id}, "$default") == quick


def test_the_diagram_follows_a_record_from_the_api_to_the_bucket(cloud, aws):
    build_integrations(aws)
    text = plots.diagram(blueprint.read_local(cloud)).text
    for line in [
        "API shop (stage prod)\n  → orders (POST /orders)\n  → rides (POST /pings)",
        "stream rides (1 shard, keeps for 1 day)\n  → archive",
        "Firehose archive (buffers 5 MiB or 300 s)\n  → archive (raw/…)",
        "HTTP API quick (stage $default, stage frozen)\n  → orders ($default)",
    ]:
        assert line in text
