"""HTTP clients reach a local API with no socket, and keep their own behaviour."""

import json
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import urllib3

import labsupport
from labsupport.cloud import NotModelledError
from tests.account import Account
from tests.rest_apis import (
    ECHO,
    RETURNS_THE_BODY,
    SLEEPS,
    DialledOut,
    RestApi,
    offline,  # noqa: F401
    says,
)

PROXY = "http://proxy.invalid:3128"
pytestmark = pytest.mark.filterwarnings("error::urllib3.exceptions.HTTPWarning")


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for scheme in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{scheme}_proxy", raising=False)
        monkeypatch.delenv(f"{scheme}_proxy".upper(), raising=False)
    monkeypatch.setattr(urllib.request, "_opener", None)  # it remembers the proxies


@pytest.fixture
def url(aws):
    return RestApi.serving(aws, ECHO).url + "/a"


def test_a_session_is_used_again_and_keeps_its_cookies(aws):
    api = RestApi.serving(aws, RETURNS_THE_BODY)
    api.route("GET", "/echo", api.backend("echo", ECHO))
    api.deploy()
    moved = {"statusCode": 303, "headers": {"Location": "/prod/echo", "Set-Cookie": "cart=7"}}
    with requests.Session() as session:
        assert session.post(f"{api.url}/a", json=moved).json()["path"] == "/echo"
        assert session.get(f"{api.url}/echo").json()["headers"]["Cookie"] == "cart=7"


def test_streamed_bodies_and_head(url):
    response = requests.post(url, data=iter([b"one\r\n", b"two"]), stream=True)
    assert json.loads(b"".join(response.iter_content(7)))["body"] == "one\r\ntwo"
    head = requests.head(url)
    assert (head.status_code, head.content) == (200, b"")


def test_urllib_and_urllib3(url):
    with urllib.request.urlopen(url, data=b"hello") as response:
        assert json.load(response)["body"] == "hello"
    with pytest.raises(urllib.error.HTTPError, match="403") as raised:
        urllib.request.urlopen(url.replace("/prod/", "/dev/"))
    raised.value.close()
    assert urllib3.request("PUT", url, body="hi").json()["body"] == "hi"


def test_other_threads(url):
    with ThreadPoolExecutor(4) as pool:
        bodies = pool.map(lambda n: requests.post(url, data=n).json()["body"], "abcdefgh")
    assert "".join(bodies) == "abcdefgh"


@pytest.mark.parametrize("proxy", [PROXY, "socks5://proxy.invalid:1080"])
def test_proxies_are_passed_by(url, monkeypatch, proxy):
    assert requests.get(url, proxies={"https": proxy}).ok
    for name in ("https_proxy", "HTTPS_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy)
    assert requests.get(url).ok
    with urllib.request.urlopen(url) as response:
        assert response.status == 200
    assert urllib3.ProxyManager(PROXY).request("GET", url).status == 200


def test_an_unknown_api_has_no_address(url, cloud):
    unknown = f"https://nosuchapi0.execute-api.{cloud.region}.amazonaws.com/prod"
    with pytest.raises(requests.ConnectionError, match="no API with the id nosuchapi0"):
        requests.get(unknown)
    with pytest.raises(urllib.error.URLError, match="no API with the id nosuchapi0"):
        urllib.request.urlopen(unknown)
    with pytest.raises(requests.ConnectionError, match=f"in {cloud.region}, not in eu-west-1"):
        requests.get(url.replace(cloud.region, "eu-west-1"))


def test_plain_http_is_refused_by_name(url, monkeypatch):
    monkeypatch.setenv("http_proxy", PROXY)
    for fetch in (requests.get, urllib.request.urlopen):
        with pytest.raises(NotModelledError, match="other than by https"):
            fetch(url.replace("https", "http"))


def test_other_hosts_are_left_alone(cloud, monkeypatch):
    for fetch in (requests.get, urllib.request.urlopen):
        with pytest.raises(DialledOut, match=r"elsewhere\.invalid"):
            fetch("https://elsewhere.invalid/")
    monkeypatch.setenv("https_proxy", PROXY)
    with pytest.raises(DialledOut, match=r"proxy\.invalid"):
        requests.get("https://elsewhere.invalid/")


def test_a_url_that_outlives_its_cloud_is_not_tried_on_aws():
    with requests.Session() as session:
        with labsupport.simulate() as cloud:
            url = RestApi.serving(Account.of(cloud), says("first")).url + "/a"
            assert session.get(url).text == "first"
        with pytest.raises(requests.ConnectionError, match="local cloud that is closed"):
            session.get(url)
        with labsupport.simulate() as cloud:
            RestApi.serving(Account.of(cloud), says("second"))
            assert session.get(url).text == "second"


def test_a_clients_timeout_is_in_virtual_time_and_stops_nothing(aws):
    api, start = RestApi.serving(aws, SLEEPS, Timeout=60), aws.now()
    with pytest.raises(requests.ReadTimeout):
        requests.post(f"{api.url}/a", data="20", timeout=(1, 5))
    with pytest.raises(TimeoutError):
        urllib.request.urlopen(f"{api.url}/a", data=b"20", timeout=3)
    assert (aws.now() - start).total_seconds() == 8
    aws.wait(30)
    assert len(aws.log(api.function, "woke")) == 2


def test_an_adapters_retries_back_off_in_virtual_time(aws):
    api, start = RestApi.serving(aws, "def handler(event, context): 1 / 0"), aws.now()
    retry = urllib3.Retry(3, status_forcelist=[502], backoff_factor=1)
    with requests.Session() as session:
        session.mount("https://", requests.adapters.HTTPAdapter(max_retries=retry))
        with pytest.raises(requests.exceptions.RetryError):
            session.get(f"{api.url}/a")
    assert len(aws.log(api.function, "START")) == 4
    assert 6 < (aws.now() - start).total_seconds() < 7  # 0, 2 and 4 seconds


CALLER = """
    import urllib.request, urllib3
    def handler(event, context):
        if event["with"] == "urllib3":
            return urllib3.PoolManager().request("POST", event["url"], body="5").data.decode()
        return urllib.request.urlopen(event["url"], b"5").read().decode()
"""


@pytest.mark.parametrize("library", ["urllib", "urllib3"])
def test_a_handler_waits_for_an_api_on_its_own_time(aws, library):
    api = RestApi.serving(aws, SLEEPS, Timeout=60)
    event = json.dumps({"url": f"{api.url}/a", "with": library})
    aws.function("patient", CALLER, Timeout=10)
    aws.function("hasty", CALLER, Timeout=2)
    assert json.load(aws.lambda_.invoke(FunctionName="patient", Payload=event)["Payload"]) == "5"
    cut_off = json.load(aws.lambda_.invoke(FunctionName="hasty", Payload=event)["Payload"])
    assert cut_off["errorType"] == "Sandbox.Timedout"
    aws.wait(10)
    assert len(aws.log(api.function, "woke")) == 2


@pytest.mark.parametrize("fetch", [requests.get, urllib.request.urlopen])
def test_a_presigned_url_is_refused_by_name_and_not_tried_on_aws(aws, fetch):
    url = aws.client("s3").generate_presigned_url("get_object", {"Bucket": "news", "Key": "a"})
    with pytest.raises(NotModelledError, match="presigned"):
        fetch(url)
