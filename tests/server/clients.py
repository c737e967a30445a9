"""boto3 clients in this process that really go through the server, over a socket."""

from functools import partial

import boto3
import requests
from botocore.config import Config

from labsupport.cloud.patches import boto

_ONE_TRY = Config(retries={"total_max_attempts": 1}, proxies={}, signature_version="v4")


def through(url, service, **options):
    config = _ONE_TRY.merge(Config(signature_version="s3v4")) if service == "s3" else _ONE_TRY
    client = boto3.client(service, endpoint_url=url, config=config, **options)
    client._make_request = partial(boto._real_make_request, client)
    return client


def http(method, url, **options):
    with requests.Session() as session:
        session.trust_env = False  # no proxy
        return session.request(method, url, timeout=30, **options)
