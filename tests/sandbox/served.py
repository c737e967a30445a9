"""An account to test against: `eventlab serve` in another process, lagging and throttling."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import boto3
from botocore.config import Config

from labsupport import places
from labsupport.sandbox import Settings
from labsupport.sandbox.account import DIRECT

ACCOUNT, REGION = "210987654321", "eu-west-2"
SETTINGS = Settings(ACCOUNT, region=REGION, class_name="spring")
FLAGS = ["--sandbox", ACCOUNT, "--region", REGION, "--class", "spring"]
LAGGING = ["--speed", "200", "--lag", "20", "--throttle", "0.02"]


@contextmanager
def serving(*options):
    command = [sys.executable, "-m", "labsupport", "serve", "--port", "0", "--account", ACCOUNT]
    piped = {"cwd": places.COURSE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, *options], **piped) as server:
        try:
            yield re.search(r"http://127.0.0.1:\d+", server.stdout.readline())[0]
        finally:
            server.kill()


def variables(url):
    return {
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def outsider(service, region=REGION):
    """Somebody else in the account, or the console: no ledger hears of what they do."""
    config = Config(user_agent_extra=DIRECT, retries={"mode": "standard", "max_attempts": 8})
    return boto3.client(service, region, endpoint_url=os.environ["AWS_ENDPOINT_URL"], config=config)
