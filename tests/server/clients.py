"""boto3 clients in this process that really go through the server, over a socket."""

import boto3
import requests
from botocore.config import Config

_ONE_TRY = Config(retries={"total_max_attempts": 1}, proxies={}, signature_version="v4")


def through(url, service, **options):
    config = _ONE_TRY.merge(Config(signature_version="s3v4")) if service == "s3" else _ONE_TRY
    client = boto3.client(service, endpoint_url=url, config=config, **options)
    vars(client._endpoint).pop("make_request", None)  # the seal
    client._make_request = lambda model, request, _: client._endpoint.make_request(model, request)
    return client


def http(method, url, **options):
    with requests.Session() as session:
        session.trust_env = False  # no proxy
        return session.request(method, url, timeout=30, **options)
